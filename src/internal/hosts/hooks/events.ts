// What an agent's hooks tell us, and what we answer, in terms that fit every host.
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Fields } from "../../core/values.js"

export interface FileEdit {
  readonly path: string
  readonly movesTo?: string | undefined
  /**
   * The file's new text, or a function from its old text to that, or `undefined` if the file goes. The function may
   * guess, since a write that lands otherwise is judged again afterwards.
   */
  readonly becomes: string | ((text: string) => string) | undefined
}

/** Paths are absolute, or start at the event's `cwd`. */
export type Action =
  | { readonly _tag: "Command"; readonly command: string }
  | { readonly _tag: "Write"; readonly edits: ReadonlyArray<FileEdit> }
  | { readonly _tag: "Read"; readonly path: string }
  /** The tool changes no file, or does so only through calls that have hooks of their own. */
  | { readonly _tag: "Harmless" }
  /** The tool runs, and its changes are judged afterwards. */
  | { readonly _tag: "Unknown" }

export const pathsOf = (action: Action): Array<string> => {
  if (action._tag === "Write") return action.edits.flatMap(({ path, movesTo }) => [path, movesTo ?? []].flat())
  return action._tag === "Read" ? [action.path] : []
}

/** One command that runs in the root, as the judge takes it. */
export const commandInput = (tool: string, command: string): CovenantInput => ({
  toolCalls: [{ name: tool, args: { command } }],
  subagentSpawns: [],
  userMessages: [],
  tools: { mutating: [], shell: [tool], commandArgs: ["command"] }
})

export interface HookCall {
  readonly id: string
  readonly tool: string
  readonly args: Fields
  readonly action: Action
}

export interface Before {
  readonly _tag: "Before"
  readonly call: HookCall
  /** An earlier call whose work this one takes over, and which will get no `After`. */
  readonly replaces?: string | undefined
}

export interface After {
  readonly _tag: "After"
  readonly call: HookCall
  readonly output: unknown
  readonly hasFailed: boolean
  /** The host says that the command is still running. */
  readonly isInBackground?: boolean | undefined
  /** How long the tool itself ran, without the wait for a person's permission. */
  readonly durationMs?: number | undefined
}

export type Event = {
  readonly conversation: string
  readonly cwd: string
  /** The kind of subagent that acts, if one does. */
  readonly agentType: string | undefined
} & (
  | Before
  | After
  /** These calls are over, or with no list, all are. Those that had no `After` were denied or interrupted. */
  | { readonly _tag: "CallsOver"; readonly ids?: ReadonlyArray<string> | undefined }
  | { readonly _tag: "TurnEnd"; readonly hasBackgroundWork: boolean }
  | { readonly _tag: "SettingsChanged"; readonly path: string }
)

/** An empty answer lets the host go on as it would unguarded. */
export interface Answer {
  /** Stops the call or the end of the turn, or says what was refused of a call that has run. */
  readonly refusal?: string | undefined
  /** For the model to read. */
  readonly context?: string | undefined
  /** For the person to read. */
  readonly warning?: string | undefined
  /** The call's output with its secrets masked. It is absent if there were none. */
  readonly maskedOutput?: unknown
}

/** All that is particular to one agent. */
export interface Host {
  readonly name: string
  /** The project's file in which hooks are installed, relative to the root. */
  readonly hooksFile: string
  /** The files that can turn hooks off, relative to the root or to the home folder. */
  readonly settingsFiles: ReadonlyArray<string>
  /** True if no hook can mask the output of a command that fails. */
  readonly showsFailures: boolean
  /** A shell expression for the folder in which the agent was started. */
  readonly projectFolder: string
  /** The host's names of the events to install. For those marked `true`, a hook that fails must stop the action. */
  readonly events: Readonly<Record<string, boolean>>
  /** Gives `undefined` for an event that we do not know, and throws a `Fault` for one that is malformed. */
  readonly read: (payload: Fields) => Event | undefined
  readonly write: (payload: Fields, answer: Answer) => object
  /** What a person must still do after the installation. */
  readonly nextSteps: string
}
