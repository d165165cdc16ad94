export interface paths {
    "/api/v1/artifacts/{artifact_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description A file's name, size, hash and author. */
        get: operations["artifacts_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/artifacts/{artifact_id}/download": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description A file's bytes, as an attachment under its own name. */
        get: operations["artifacts_download_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/artifacts/context/{task_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The whole output of every ancestor of a task, with its files. */
        get: operations["artifacts_context_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/link": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description What an invitation or a reset link is for. This does not use it up. */
        post: operations["auth_link_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/login": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Exchange a username and password for tokens. */
        post: operations["auth_login_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/logout": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description End this sign-in: its access and refresh tokens stop working at once. */
        post: operations["auth_logout_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/me": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The signed-in account and its roles. */
        get: operations["auth_me_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/password": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Change this account's password, which ends its other sign-ins. */
        post: operations["auth_password_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/password/forgot": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Mail a reset link. The reply is the same whether or not the account exists. */
        post: operations["auth_password_forgot_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/password/reset": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Set a password with the token of a reset link, which ends all of the account's sign-ins. */
        post: operations["auth_password_reset_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/refresh": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Get a new access token. The refresh token stays the same, so two clients may refresh at once. */
        post: operations["auth_refresh_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/auth/register": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Create the account that an invitation offers. */
        post: operations["auth_register_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description 200 if the database and the file storage both take writes, and otherwise 503 with the cause. */
        get: operations["health_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/server": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description What a client should know before it sends anything. */
        get: operations["server_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description The tasks that this account may see, by priority and then age. A Link header names the next page. */
        get: operations["tasks_list"];
        put?: never;
        /** @description Create a task with no engine behind it. The same Idempotency-Key again returns the same task, with 200. */
        post: operations["tasks_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description A task with its brief and its latest submission. */
        get: operations["tasks_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/audit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description Everything that happened to a task, oldest first. */
        get: operations["tasks_audit_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/claim": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Take a task. Of several who try at once, one gets it and the others get 409. */
        post: operations["tasks_claim_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/draft": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description This account's draft. Nobody else can read it, and it outlives the claim. */
        get: operations["tasks_draft_retrieve"];
        /** @description Save this account's draft. An accepted submission removes it. */
        put: operations["tasks_draft_update"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/fail": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Hand a task that cannot be done to staff, with the reason. */
        post: operations["tasks_fail_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/heartbeat": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Renew a machine's lease. A 409 with the code `cancelled` or `stale_claim` means stop working. */
        post: operations["tasks_heartbeat_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Add to a task's thread. The message appears in its audit trail, as the note of a `message` entry. */
        post: operations["tasks_messages_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/review": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Approve someone else's submission that is in review, or send it back. */
        post: operations["tasks_review_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/submit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Hand in the answer to a task that this account holds. Sending the same answer again has no further effect. */
        post: operations["tasks_submit_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/unclaim": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Give a task back to the queue. */
        post: operations["tasks_unclaim_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}/workspace": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description A task with its rounds, submissions and reviews, oldest first, and what this account may do with it. */
        get: operations["tasks_workspace_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/claim-next": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** @description Take the most urgent task on a short lease, as a machine. Answers 204 if none comes within `wait`. */
        post: operations["tasks_claim_next_create"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/counts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description How many tasks each view holds, and the roles and projects that there are to filter by. */
        get: operations["tasks_counts_retrieve"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Account: {
            id: string;
            username: string;
            email: string | null;
            display_name: string;
            /**
             * @description * `person` - Person
             *     * `machine` - Machine
             * @enum {string}
             */
            kind: "person" | "machine";
            roles: string[];
            grants: components["schemas"]["Grant"][];
            is_active: boolean;
            is_staff: boolean;
            is_admin: boolean;
            can_create_tasks: boolean;
        };
        Allowed: {
            claim: boolean;
            release: boolean;
            review: boolean;
            outcomes: ("deliver" | "decline" | "approve" | "reject" | "delegate" | "request_changes")[];
            barred: string;
        };
        Ancestor: {
            shadow_task_id: string | null;
            opc_task_id: string;
            role: string;
            title: string;
            direct: boolean;
            item_id: string;
            returnable: boolean;
            author: string;
            /** @enum {string} */
            author_kind: "ai" | "person" | "machine" | "nobody";
            /**
             * @description * `deliver` - Deliver
             *     * `decline` - Decline
             *     * `approve` - Approve
             *     * `reject` - Reject
             *     * `delegate` - Delegate
             *     * `request_changes` - Request Changes
             * @enum {string|null}
             */
            outcome: "deliver" | "decline" | "approve" | "reject" | "delegate" | "request_changes" | null;
            deliverable_text: string;
            text_sha256: string;
            artifacts: components["schemas"]["Artifact"][];
            files_pending: boolean;
        };
        Artifact: {
            id: string;
            shadow_task_id: string;
            opc_task_id: string;
            opc_work_item_id: string;
            creator_role: string;
            creator_contractor_id: string | null;
            original_filename: string;
            storage_path: string;
            file_size_bytes: number;
            mime_type: string;
            sha256_hash: string;
            tags: string[];
            metadata: {
                [key: string]: unknown;
            };
            download_url: string;
            /** Format: date-time */
            created_at: string;
        };
        Assignment: {
            role: string;
            title: string;
            brief: string;
            deliverables: string[];
            acceptance_criteria: string[];
            after: number[];
        };
        Attempt: {
            claim_token: string;
            lease_seconds: number;
            max_upload_bytes: number;
            task: components["schemas"]["TaskDetail"];
            ancestors: components["schemas"]["Ancestor"][];
        };
        AttemptInputRequest: {
            /**
             * @description From claim-next; workers only.
             * @default
             */
            claim_token?: string;
        };
        AuditEntry: {
            id: number;
            shadow_task_id: string;
            actor_id: string | null;
            actor_name: string | null;
            /**
             * @description * `created` - Created
             *     * `round_opened` - Round Opened
             *     * `claimed` - Claimed
             *     * `unclaimed` - Released
             *     * `lease_expired` - Lease Expired
             *     * `failed` - Failed
             *     * `submitted` - Submitted
             *     * `submitted_late` - Submitted Late
             *     * `approved` - Approved
             *     * `rework_requested` - Rework Requested
             *     * `resumed` - Taken by the engine
             *     * `resume_delayed` - Resume Delayed
             *     * `offered_again` - Offered to the engine again
             *     * `engine_moved` - Followed the engine to another folder
             *     * `engine_told` - Engine Told
             *     * `cancelled` - Cancelled
             *     * `waived` - Waived
             *     * `withdrawn` - Withdrawn
             *     * `bypassed` - Completed without a submission
             *     * `alarm_acknowledged` - Alarm Acknowledged
             *     * `assigned` - Assigned
             *     * `retried` - Retried
             *     * `reprioritised` - Reprioritised
             *     * `deadline_set` - Deadline Set
             *     * `reminded` - Reminded
             *     * `escalated` - Escalated
             *     * `handed_over` - Moved to the fallback role
             *     * `engine_overdue` - Still waiting for the engine
             *     * `message` - Message
             *     * `mail` - Mail
             *     * `went_ahead` - New work began without it
             *     * `files_copied` - Files Copied
             *     * `downloaded` - Downloaded
             *     * `task_erased` - Task Erased
             *     * `account_created` - Account Created
             *     * `account_changed` - Account Changed
             *     * `account_deactivated` - Account Deactivated
             *     * `account_reactivated` - Account Reactivated
             *     * `account_erased` - Account Erased
             *     * `password_changed` - Password Changed
             *     * `link_issued` - Link Issued
             *     * `link_revoked` - Link Revoked
             *     * `granted` - Granted
             *     * `grant_removed` - Grant Removed
             *     * `role_changed` - Role Changed
             *     * `role_dropped` - Dropped from an org file
             *     * `gate_added` - Gate Added
             *     * `gate_removed` - Gate Removed
             *     * `token_issued` - Token Issued
             *     * `token_revoked` - Token Revoked
             *     * `signed_in` - Signed In
             *     * `sign_in_failed` - Sign In Failed
             *     * `signed_out` - Signed Out
             *     * `destination_changed` - Destination Changed
             *     * `notice_retried` - Notice Retried
             *     * `exported` - Exported
             * @enum {string}
             */
            action: "created" | "round_opened" | "claimed" | "unclaimed" | "lease_expired" | "failed" | "submitted" | "submitted_late" | "approved" | "rework_requested" | "resumed" | "resume_delayed" | "offered_again" | "engine_moved" | "engine_told" | "cancelled" | "waived" | "withdrawn" | "bypassed" | "alarm_acknowledged" | "assigned" | "retried" | "reprioritised" | "deadline_set" | "reminded" | "escalated" | "handed_over" | "engine_overdue" | "message" | "mail" | "went_ahead" | "files_copied" | "downloaded" | "task_erased" | "account_created" | "account_changed" | "account_deactivated" | "account_reactivated" | "account_erased" | "password_changed" | "link_issued" | "link_revoked" | "granted" | "grant_removed" | "role_changed" | "role_dropped" | "gate_added" | "gate_removed" | "token_issued" | "token_revoked" | "signed_in" | "sign_in_failed" | "signed_out" | "destination_changed" | "notice_retried" | "exported";
            details: {
                [key: string]: unknown;
            };
            note: string;
            created_at: string;
            hash: string;
        };
        Context: {
            target_task_id: string;
            round: number;
            ancestor_tasks: components["schemas"]["Ancestor"][];
            differences: components["schemas"]["Difference"][];
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        DelegationRequest: {
            role: string;
            title: string;
            brief: string;
            deliverables?: string[];
            acceptance_criteria?: string[];
            /** @description Positions, from 0, of the earlier assignments that this one waits for. */
            after?: number[];
        };
        Dependant: {
            title: string;
            role: string;
        };
        Difference: {
            title: string;
            text: components["schemas"]["TextChange"][];
            files: components["schemas"]["FileChange"][];
        };
        Draft: {
            text: string;
            delegations: components["schemas"]["DraftAssignment"][];
            /** Format: date-time */
            updated_at: string | null;
        };
        DraftAssignment: {
            role: string;
            title: string;
            brief: string;
            deliverables: string;
            acceptance_criteria: string;
            after: number[];
        };
        /** @description A manager's form as it was left, which need not be valid yet. */
        DraftAssignmentInputRequest: {
            role: string;
            title: string;
            brief: string;
            deliverables: string;
            acceptance_criteria: string;
            after: number[];
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        DraftInputRequest: {
            text: string;
            delegations?: components["schemas"]["DraftAssignmentInputRequest"][];
            /**
             * Format: date-time
             * @description The `updated_at` of the draft being edited. Another gives 409.
             */
            replaces?: string | null;
        };
        Error: {
            detail: string;
            code: string;
        };
        FailInputRequest: {
            /**
             * @description From claim-next; workers only.
             * @default
             */
            claim_token?: string;
            /** @default  */
            reason?: string;
            /**
             * @description The fault may pass: count an attempt, and queue the task again if any are left.
             * @default false
             */
            retry?: boolean;
        };
        FileChange: {
            name: string;
            /** @enum {string} */
            change: "added" | "changed" | "removed";
        };
        ForgottenPasswordRequest: {
            name_or_email: string;
        };
        Grant: {
            role: string;
            project: string | null;
            can_review: boolean;
        };
        HealthReport: {
            /** @enum {string} */
            status: "ok" | "error";
            db: string;
            storage: string;
            pending_tasks: number | null;
            version: string;
        };
        Lease: {
            /** Format: date-time */
            lease_expires_at: string | null;
        };
        Limits: {
            files: number;
            file_bytes: number;
            total_file_bytes: number;
            text_bytes: number;
            note_characters: number;
            title_characters: number;
            delegations: number;
        };
        LinkInputRequest: {
            token: string;
            /**
             * @description * `invitation` - invitation
             *     * `reset` - reset
             * @enum {string}
             */
            purpose: "invitation" | "reset";
        };
        LinkOffer: {
            username: string | null;
            email: string | null;
            roles: string[];
        };
        LoginInputRequest: {
            username: string;
            password: string;
            /**
             * @description Put the refresh token in an HttpOnly cookie instead.
             * @default false
             */
            cookie?: boolean;
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        MessageInputRequest: {
            text: string;
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        NewTaskRequest: {
            title: string;
            /** @default  */
            description?: string;
            assigned_role: string;
            /** @default default */
            project?: string;
            /**
             * @description Lower numbers come first.
             * @default 5
             */
            priority?: number;
            /**
             * Format: date-time
             * @description UTC, unless it names an offset.
             */
            deadline?: string | null;
        };
        PasswordChangeRequest: {
            current_password: string;
            new_password: string;
        };
        PasswordResetRequest: {
            token: string;
            password: string;
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        PollInputRequest: {
            /** @description Empty means every role granted to the account. */
            roles?: string[];
            /**
             * @default [
             *       "work"
             *     ]
             */
            kinds?: ("work" | "review" | "delegate" | "synthesize" | "sign_off")[];
            /**
             * @description In seconds.
             * @default 0
             */
            wait?: number;
            /**
             * @description Shown to staff.
             * @default
             */
            machine?: string;
            /** @default  */
            provider?: string;
            /** @default  */
            model?: string;
            /** @description With `round`: take this task or none. */
            task_id?: string;
            round?: number;
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        ProvenanceRequest: {
            machine?: string;
            provider?: string;
            model?: string;
            /** Format: int64 */
            input_tokens?: number | null;
            /** Format: int64 */
            output_tokens?: number | null;
            /** Format: int64 */
            duration_ms?: number;
        };
        QueueCounts: {
            available: number;
            mine: number;
            rework: number;
            review: number;
            done: number;
            roles: string[];
            projects: string[];
        };
        ReasonInputRequest: {
            /**
             * @description From claim-next; workers only.
             * @default
             */
            claim_token?: string;
            /** @default  */
            reason?: string;
        };
        RefreshInputRequest: {
            /** @description Leave out to use the cookie. */
            refresh_token?: string;
        };
        RegisterInputRequest: {
            username: string;
            password: string;
            /**
             * @description The token in the invitation's link.
             * @default
             */
            invitation?: string;
            /** @default  */
            display_name?: string;
            email?: string;
        };
        Report: {
            role: string;
            name: string;
        };
        Review: {
            reviewer: string;
            approved: boolean;
            comment: string;
            /** Format: date-time */
            created_at: string;
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        ReviewInputRequest: {
            submission_id: string;
            /**
             * @description * `approve` - approve
             *     * `rework` - rework
             * @enum {string}
             */
            decision: "approve" | "rework";
            /** @default  */
            comment?: string;
        };
        Round: {
            number: number;
            feedback: string;
            /** Format: date-time */
            created_at: string;
        };
        ServerInfo: {
            demo: boolean;
            sends_email: boolean;
            limits: components["schemas"]["Limits"];
        };
        Session: {
            access_token: string;
            refresh_token: string | null;
            /** @enum {string} */
            token_type: "bearer";
            expires_in: number;
            contractor: components["schemas"]["Account"];
        };
        SignOff: {
            approvals_needed: number;
            approved_by: components["schemas"]["Signer"][];
            named: components["schemas"]["Signer"][];
            machines_may_sign: boolean;
        };
        Signer: {
            id: string;
            name: string;
        };
        Submission: {
            id: string;
            round: number;
            author_id: string;
            author: string;
            /**
             * @description * `person` - Person
             *     * `machine` - Machine
             * @enum {string}
             */
            author_kind: "person" | "machine";
            model: string | null;
            /**
             * @description * `deliver` - Deliver
             *     * `decline` - Decline
             *     * `approve` - Approve
             *     * `reject` - Reject
             *     * `delegate` - Delegate
             *     * `request_changes` - Request Changes
             * @enum {string}
             */
            outcome: "deliver" | "decline" | "approve" | "reject" | "delegate" | "request_changes";
            text: string;
            text_sha256: string;
            artifacts: components["schemas"]["Artifact"][];
            delegations: components["schemas"]["Assignment"][];
            send_back: string[];
            late: boolean;
            review: components["schemas"]["Review"] | null;
            /** Format: date-time */
            created_at: string;
        };
        /** @description For a body in which a misspelt or doubled field would lose part of someone's work. */
        SubmitInputRequest: {
            /** @default  */
            deliverable_text?: string;
            files?: string[];
            /**
             * @description A sign-off and a review have no default.
             *
             *     * `deliver` - deliver
             *     * `decline` - decline
             *     * `approve` - approve
             *     * `reject` - reject
             *     * `delegate` - delegate
             *     * `request_changes` - request_changes
             * @default deliver
             * @enum {string}
             */
            outcome?: "deliver" | "decline" | "approve" | "reject" | "delegate" | "request_changes";
            /** @description With request_changes: the `item_id` of each ancestor that goes back. Empty means all that can. */
            send_back?: string[];
            /** @description The round answered. Another round refuses it. It stands in for a sign-off's claim. */
            round?: number;
            /** @default  */
            claim_token?: string;
            /** @description In a form, as one JSON text. */
            delegations?: components["schemas"]["DelegationRequest"][];
            /** @description In a form, as JSON text. Marks the work as a machine's. */
            provenance?: components["schemas"]["ProvenanceRequest"];
        };
        SubmitResult: {
            shadow_task_id: string;
            submission_id: string;
            /**
             * @description * `pending` - Pending
             *     * `claimed` - Claimed
             *     * `in_review` - In Review
             *     * `submitted` - Submitted
             *     * `resumed` - Resumed
             *     * `rework_requested` - Rework Requested
             *     * `completed` - Completed
             *     * `failed` - Failed
             *     * `cancelled` - Cancelled
             * @enum {string}
             */
            status: "pending" | "claimed" | "in_review" | "submitted" | "resumed" | "rework_requested" | "completed" | "failed" | "cancelled";
            /** @enum {string} */
            opc_resume_status: "pending" | "success" | "not_applicable";
            message: string;
        };
        TaskDetail: {
            id: string;
            title: string;
            assigned_role: string;
            opc_project_id: string;
            priority: number;
            /**
             * @description * `pending` - Pending
             *     * `claimed` - Claimed
             *     * `in_review` - In Review
             *     * `submitted` - Submitted
             *     * `resumed` - Resumed
             *     * `rework_requested` - Rework Requested
             *     * `completed` - Completed
             *     * `failed` - Failed
             *     * `cancelled` - Cancelled
             * @enum {string}
             */
            status: "pending" | "claimed" | "in_review" | "submitted" | "resumed" | "rework_requested" | "completed" | "failed" | "cancelled";
            /**
             * @description * `work` - Work
             *     * `review` - Review
             *     * `delegate` - Delegate
             *     * `synthesize` - Synthesize
             *     * `sign_off` - Sign-off
             * @enum {string}
             */
            kind: "work" | "review" | "delegate" | "synthesize" | "sign_off";
            round: number;
            assigned_contractor_id: string | null;
            /** Format: date-time */
            reserved_until: string | null;
            opc_task_id: string;
            opc_session_id: string;
            opc_work_item_id: string;
            /** Format: date-time */
            parked_at: string;
            /** Format: date-time */
            updated_at: string;
            /** Format: date-time */
            claimed_at: string | null;
            /** Format: date-time */
            submitted_at: string | null;
            /** Format: date-time */
            resumed_at: string | null;
            /** Format: date-time */
            deadline: string | null;
            description: string;
            assignment_md: string;
            brief_md: string;
            feedback: string;
            dependants: components["schemas"]["Dependant"][];
            reports: components["schemas"]["Report"][];
            sign_off: components["schemas"]["SignOff"] | null;
            run_id: string;
            holder_name: string | null;
            status_reason: string;
            ending: string;
            attempts: number;
            /** Format: date-time */
            lease_expires_at: string | null;
            engine_online: boolean | null;
            submission_id: string | null;
            /**
             * @description * `deliver` - Deliver
             *     * `decline` - Decline
             *     * `approve` - Approve
             *     * `reject` - Reject
             *     * `delegate` - Delegate
             *     * `request_changes` - Request Changes
             * @enum {string|null}
             */
            outcome: "deliver" | "decline" | "approve" | "reject" | "delegate" | "request_changes" | null;
            deliverable_text: string | null;
            deliverable_files: string[];
            artifacts: components["schemas"]["Artifact"][];
            opc_metadata: {
                [key: string]: unknown;
            };
            extra_metadata: {
                [key: string]: unknown;
            };
        };
        TaskRow: {
            id: string;
            title: string;
            assigned_role: string;
            opc_project_id: string;
            priority: number;
            /**
             * @description * `pending` - Pending
             *     * `claimed` - Claimed
             *     * `in_review` - In Review
             *     * `submitted` - Submitted
             *     * `resumed` - Resumed
             *     * `rework_requested` - Rework Requested
             *     * `completed` - Completed
             *     * `failed` - Failed
             *     * `cancelled` - Cancelled
             * @enum {string}
             */
            status: "pending" | "claimed" | "in_review" | "submitted" | "resumed" | "rework_requested" | "completed" | "failed" | "cancelled";
            /**
             * @description * `work` - Work
             *     * `review` - Review
             *     * `delegate` - Delegate
             *     * `synthesize` - Synthesize
             *     * `sign_off` - Sign-off
             * @enum {string}
             */
            kind: "work" | "review" | "delegate" | "synthesize" | "sign_off";
            round: number;
            assigned_contractor_id: string | null;
            /** Format: date-time */
            reserved_until: string | null;
            opc_task_id: string;
            opc_session_id: string;
            opc_work_item_id: string;
            /** Format: date-time */
            parked_at: string;
            /** Format: date-time */
            updated_at: string;
            /** Format: date-time */
            claimed_at: string | null;
            /** Format: date-time */
            submitted_at: string | null;
            /** Format: date-time */
            resumed_at: string | null;
            /** Format: date-time */
            deadline: string | null;
        };
        TextChange: {
            /** @enum {string} */
            kind: "same" | "removed" | "added" | "skipped";
            text: string;
        };
        Workspace: {
            task: components["schemas"]["TaskDetail"];
            allowed: components["schemas"]["Allowed"];
            rounds: components["schemas"]["Round"][];
            submissions: components["schemas"]["Submission"][];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    artifacts_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                artifact_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Artifact"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    artifacts_download_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                artifact_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": string;
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    artifacts_context_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Context"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_link_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["LinkInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["LinkInputRequest"];
                "multipart/form-data": components["schemas"]["LinkInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["LinkOffer"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_login_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["LoginInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["LoginInputRequest"];
                "multipart/form-data": components["schemas"]["LoginInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_logout_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No response body */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_me_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Account"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_password_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PasswordChangeRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["PasswordChangeRequest"];
                "multipart/form-data": components["schemas"]["PasswordChangeRequest"];
            };
        };
        responses: {
            /** @description No response body */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_password_forgot_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ForgottenPasswordRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["ForgottenPasswordRequest"];
                "multipart/form-data": components["schemas"]["ForgottenPasswordRequest"];
            };
        };
        responses: {
            /** @description No response body */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_password_reset_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PasswordResetRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["PasswordResetRequest"];
                "multipart/form-data": components["schemas"]["PasswordResetRequest"];
            };
        };
        responses: {
            /** @description No response body */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_refresh_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["RefreshInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["RefreshInputRequest"];
                "multipart/form-data": components["schemas"]["RefreshInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Session"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    auth_register_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RegisterInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["RegisterInputRequest"];
                "multipart/form-data": components["schemas"]["RegisterInputRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Account"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    health_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HealthReport"];
                };
            };
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HealthReport"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    server_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ServerInfo"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_list: {
        parameters: {
            query?: {
                assigned_to_me?: boolean;
                /** @description From the Link header of the last page. */
                cursor?: string;
                limit?: number;
                project?: string;
                /** @description Words that the title holds. */
                q?: string;
                role?: string;
                /** @description One status, or several joined by commas. */
                status?: string;
                /**
                 * @description One of the portal's views.
                 *
                 *     * `available` - available
                 *     * `mine` - mine
                 *     * `rework` - rework
                 *     * `review` - review
                 *     * `done` - done
                 */
                view?: "available" | "mine" | "rework" | "review" | "done";
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskRow"][];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_create: {
        parameters: {
            query?: never;
            header?: {
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewTaskRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["NewTaskRequest"];
                "multipart/form-data": components["schemas"]["NewTaskRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_audit_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AuditEntry"][];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_claim_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_draft_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Draft"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_draft_update: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DraftInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["DraftInputRequest"];
                "multipart/form-data": components["schemas"]["DraftInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Draft"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_fail_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FailInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["FailInputRequest"];
                "multipart/form-data": components["schemas"]["FailInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_heartbeat_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["AttemptInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["AttemptInputRequest"];
                "multipart/form-data": components["schemas"]["AttemptInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Lease"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_messages_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MessageInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["MessageInputRequest"];
                "multipart/form-data": components["schemas"]["MessageInputRequest"];
            };
        };
        responses: {
            /** @description No response body */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_review_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ReviewInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["ReviewInputRequest"];
                "multipart/form-data": components["schemas"]["ReviewInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_submit_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["SubmitInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["SubmitInputRequest"];
                "multipart/form-data": components["schemas"]["SubmitInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SubmitResult"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_unclaim_create: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReasonInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["ReasonInputRequest"];
                "multipart/form-data": components["schemas"]["ReasonInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_workspace_retrieve: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Workspace"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_claim_next_create: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["PollInputRequest"];
                "application/x-www-form-urlencoded": components["schemas"]["PollInputRequest"];
                "multipart/form-data": components["schemas"]["PollInputRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Attempt"];
                };
            };
            /** @description No response body */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    tasks_counts_retrieve: {
        parameters: {
            query?: {
                project?: string;
                role?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["QueueCounts"];
                };
            };
            /** @description Refused: 400, 401, 403, 404, 409, 413, 429 or 503. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
}
