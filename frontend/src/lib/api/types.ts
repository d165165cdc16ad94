import type { components, operations } from "./schema";

export type Schemas = components["schemas"];
export type Account = Schemas["Account"];
export type Ancestor = Schemas["Ancestor"];
export type Artifact = Schemas["Artifact"];
export type AuditEntry = Schemas["AuditEntry"];
export type Context = Schemas["Context"];
export type Limits = Schemas["Limits"];
export type Submission = Schemas["Submission"];
export type Task = Schemas["TaskDetail"];
export type TaskRow = Schemas["TaskRow"];
export type Workspace = Schemas["Workspace"];
export type Outcome = Submission["outcome"];
export type Status = TaskRow["status"];
export type View = NonNullable<NonNullable<operations["tasks_list"]["parameters"]["query"]>["view"]>;
