// What an engine is asked, as plain data.

export interface FileChange {
  readonly kind: "create" | "modify" | "delete"
  readonly path: string
  readonly pre?: string | undefined
  readonly post?: string | undefined
  /** In a diff, `post` holds only the added lines. This field gives their line numbers in the new file. */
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

/** The part of a `CovenantInput` that is judged. The types are loose because pdks accepts loose input on stdin. */
export interface Input {
  readonly toolCalls: ReadonlyArray<ToolCall>
  readonly tools?: Roster | undefined
  readonly actor?: { readonly agentType?: string | undefined } | undefined
  readonly session?: Session | undefined
}

/**
 * Maps root-relative paths to the text that rules should read instead of the file on disk. `null` means that the file
 * does not exist.
 */
export type FileVersions = Readonly<Record<string, string | null>>

export type Subject =
  | { readonly input: Input }
  | { readonly diff: string | Uint8Array; readonly files?: FileVersions | undefined }
  /**
   * An input that could not be read. It still goes to the engine, because a broken config must be reported first. Any
   * calls that could be read are included, because one of them may repair the config.
   */
  | { readonly unreadable: string; readonly toolCalls?: ReadonlyArray<ToolCall> | undefined }

export interface CheckSettings {
  readonly enforce: "advise" | "block"
  readonly configLayer?: string | undefined
  readonly telemetryPath?: string | undefined
  /** The ids of rules that only advise in this check. Only the embedded engine supports this. */
  readonly waived?: ReadonlyArray<string> | undefined
  /**
   * True if a person takes part in the call, so that the session's user messages count as evidence. The SDK never sets
   * it.
   */
  readonly attended?: boolean | undefined
  /** The project whose files are judged, when the check's root holds only a copy of that project's rules. */
  readonly standsFor?: string | undefined
}

export type Check = CheckSettings & Subject

export interface Search {
  readonly query: string
  readonly limit?: number | undefined
}
