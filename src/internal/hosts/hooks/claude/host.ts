// Claude Code's events and tools. The Agent SDK has the same ones.
import { type Fields, isArray, isObject } from "../../../core/values.js"
import type { Action, Answer, Event, FileEdit, Host } from "../events.js"
import { callIn, contextIn, harmless, optionalTextAt, outputFor, paragraphs, textAt, type Tools } from "../payload.js"
import { edited, notebookEdited } from "./edits.js"
import { powerShellAction } from "./powerShell.js"

const rewrite = (path: string, becomes: FileEdit["becomes"]): Action => ({ _tag: "Write", edits: [{ path, becomes }] })

const tools: Tools = {
  Bash: (args) => ({ _tag: "Command", command: textAt(args, "command") }),
  Monitor: (args) => ("command" in args ? { _tag: "Command", command: textAt(args, "command") } : { _tag: "Unknown" }),
  PowerShell: powerShellAction,
  Write: (args) => rewrite(textAt(args, "file_path"), textAt(args, "content")),
  Edit: (args) => rewrite(textAt(args, "file_path"), edited(args)),
  NotebookEdit: (args) => rewrite(textAt(args, "notebook_path"), notebookEdited(args)),
  Read: (args) => ({ _tag: "Read", path: textAt(args, "file_path") }),
  Grep: (args) => ({ _tag: "Read", path: optionalTextAt(args, "path") ?? "." }),
  ...harmless(`Agent AskUserQuestion EnterPlanMode ExitPlanMode Glob SendMessage Skill Task TaskCreate TaskGet TaskList
    TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch`)
}

const objectsAt = (payload: Fields, key: string): Array<Fields> =>
  isArray(payload[key]) ? payload[key].filter(isObject) : []

const read = (payload: Fields): Event | undefined => {
  const { hook_event_name: name, tool_response: response, duration_ms: duration } = payload
  switch (name) {
    case "PreToolUse":
      return { ...contextIn(payload), _tag: "Before", call: callIn(payload, tools) }
    case "PostToolUse":
    case "PostToolUseFailure":
      return {
        ...contextIn(payload),
        _tag: "After",
        call: callIn(payload, tools),
        output: response ?? payload.error,
        hasFailed: name === "PostToolUseFailure",
        isInBackground: payload.tool_name === "Monitor" || (isObject(response) && "backgroundTaskId" in response),
        durationMs: typeof duration === "number" ? duration : undefined
      }
    case "PostToolBatch":
      return {
        ...contextIn(payload),
        _tag: "CallsOver",
        ids: objectsAt(payload, "tool_calls").flatMap((call) => optionalTextAt(call, "tool_use_id") ?? [])
      }
    case "Interrupt":
    case "SessionEnd":
      return { ...contextIn(payload), _tag: "CallsOver" }
    case "Stop":
      return {
        ...contextIn(payload),
        _tag: "TurnEnd",
        hasBackgroundWork: objectsAt(payload, "background_tasks").length > 0
      }
    case "ConfigChange":
      return { ...contextIn(payload), _tag: "SettingsChanged", path: optionalTextAt(payload, "file_path") ?? "" }
    default:
      return undefined
  }
}

const secretShown = {
  context: "The output above holds a secret of this project. Do not repeat it or write it anywhere.",
  warning:
    "A failed command printed a secret, and Claude Code lets no hook mask such output. Consider replacing the secret."
}

const write = (payload: Fields, answer: Answer): object => {
  const { refusal, context, warning, maskedOutput } = answer
  if (payload.hook_event_name !== "PostToolUseFailure") {
    return outputFor(payload, answer, maskedOutput === undefined ? {} : { updatedToolOutput: maskedOutput })
  }
  // After a failure, the host takes only added context.
  const shown = maskedOutput === undefined ? undefined : secretShown
  return outputFor(payload, {
    context: paragraphs(refusal, context, shown?.context),
    warning: paragraphs(warning, shown?.warning)
  })
}

export const claude: Host = {
  name: "Claude Code",
  hooksFile: ".claude/settings.json",
  settingsFiles: [".claude/settings.json", ".claude/settings.local.json"],
  showsFailures: true,
  projectFolder: "${CLAUDE_PROJECT_DIR:-$PWD}",
  events: {
    PreToolUse: true,
    PostToolUse: true,
    PostToolUseFailure: false,
    PostToolBatch: false,
    Stop: false,
    Interrupt: false,
    SessionEnd: false,
    ConfigChange: true
  },
  read,
  write,
  nextSteps: "Start Claude Code in this folder, and trust the folder if it asks."
}
