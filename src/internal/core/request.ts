// What an engine is asked, as plain data.

export interface FileChange {
  readonly kind: "create" | "modify" | "delete"
  readonly path: string
  readonly pre?: string | undefined
  readonly post?: string | undefined
  /** In a diff, `post` holds only the added lines. These are their numbers in the new file. */
  readonly postLines?: ArrayLike<number> | undefined
}

export interface ToolCall {
  readonly name: string
  readonly args?: unknown
  readonly cwd?: string | undefined
  readonly fileChange?: FileChange | undefined
}

export interface Roster {
  readonly mutating: ReadonlyArray<string>
  readonly shell: ReadonlyArray<string>
  readonly commandArgs: ReadonlyArray<string>
}

export interface Session {
  readonly userMessages: ReadonlyArray<unknown>
  readonly toolCalls: ReadonlyArray<unknown>
  readonly evidencePath?: string | undefined
  readonly channels?: { readonly sidecar?: string | undefined } | undefined
}

/** The part of a `CovenantInput` that is judged. It is as loose as what pdks accepts on stdin. */
export interface Input {
  readonly toolCalls: ReadonlyArray<ToolCall>
  readonly tools?: Roster | undefined
  readonly actor?: { readonly agentType?: string | undefined } | undefined
  readonly session?: Session | undefined
}

/** The text that rules read for these root-relative paths in place of what is on disk; `null` for no such file. */
export type FileVersions = Readonly<Record<string, string | null>>

export type Subject =
  | { readonly input: Input }
  | { readonly diff: string | Uint8Array; readonly files?: FileVersions | undefined }
  /** A broken config outranks a broken input, so the engine reports both. The calls may still repair the config. */
  | { readonly unreadable: string; readonly toolCalls?: ReadonlyArray<ToolCall> | undefined }

export interface CheckSettings {
  readonly enforce: "advise" | "block"
  readonly configLayer?: string | undefined
  readonly telemetryPath?: string | undefined
  /** A person takes part in the call, so the session's user messages count as evidence. The SDK never says so. */
  readonly attended?: boolean | undefined
}

export type Check = CheckSettings & Subject

export interface Search {
  readonly query: string
  readonly limit?: number | undefined
}
