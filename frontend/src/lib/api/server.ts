import { createContext, use } from "react";
import { unwrap } from "./errors";
import { publicApi } from "./session";
import type { Schemas } from "./types";

export const ServerContext = createContext<Schemas["ServerInfo"] | null>(null);
export const useServer = () => use(ServerContext) as Schemas["ServerInfo"];
export const fetchServerInfo = () => unwrap(publicApi.GET("/api/v1/server"));
