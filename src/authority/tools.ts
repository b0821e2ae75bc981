export type Effect = "read" | "write" | "irreversible";
export type Scope = "owner-in-private" | "person-in-private";
