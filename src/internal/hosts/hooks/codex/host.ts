// Codex's events and tools. It reads and searches files with shell commands.
import { type Fields, isString } from "../../../core/values.js"
import type { Answer, Event, Host } from "../events.js"
import { callIn, contextIn, harmless, optionalTextAt, outputFor, paragraphs, textAt, type Tools } from "../payload.js"
import { patchAction } from "./applyPatch.js"

const tools: Tools = {
  Bash: (args) => ({ _tag: "Command", command: textAt(args, "command") }),
  apply_patch: (args) => patchAction(textAt(args, "command")),
  view_image: (args) => ({ _tag: "Read", path: textAt(args, "path") }),
  ...harmless("close_agent request_user_input resume_agent send_input spawn_agent update_plan wait_agent web_search")
}

const read = (payload: Fields): Event | undefined => {
  switch (payload.hook_event_name) {
    case "PreToolUse": {
      const call = callIn(payload, tools)
      // A patch in a here-document comes first as a command, which then never runs.
      const replaces = call.tool === "apply_patch" ? optionalTextAt(payload, "parent_tool_use_id") : undefined
      return { ...contextIn(payload), _tag: "Before", call, replaces }
    }
    // The payload does not say whether a command has failed.
    case "PostToolUse":
      return {
        ...contextIn(payload),
        _tag: "After",
        call: callIn(payload, tools),
        output: payload.tool_response,
        hasFailed: false
      }
    case "Interrupt":
    case "SessionEnd":
      return { ...contextIn(payload), _tag: "CallsOver" }
    case "Stop":
      return { ...contextIn(payload), _tag: "TurnEnd", hasBackgroundWork: false }
    default:
      return undefined
  }
}

/**
 * The only way to mask a call's output in Codex is to replace it with a block reason. So every reason must include the
 * output.
 */
const write = (payload: Fields, answer: Answer): object => {
  const { refusal, maskedOutput } = answer
  if (payload.hook_event_name !== "PostToolUse" || (refusal ?? maskedOutput) === undefined)
    return outputFor(payload, answer)
  const output = maskedOutput ?? payload.tool_response ?? ""
  const text = isString(output) ? output : JSON.stringify(output)
  const heading =
    maskedOutput === undefined
      ? "The call's output:"
      : "The call ran. This is its output, with the project's secrets masked:"
  return outputFor(payload, { ...answer, refusal: paragraphs(refusal, text && `${heading}\n${text}`) })
}

export const codex: Host = {
  name: "Codex",
  hooksFile: ".codex/hooks.json",
  settingsFiles: [".codex/hooks.json", ".codex/config.toml"],
  showsFailures: false,
  projectFolder: "$PWD",
  events: { PreToolUse: true, PostToolUse: true, Stop: false, Interrupt: false, SessionEnd: false },
  read,
  write,
  nextSteps:
    "Start Codex in this folder, trust the folder, and approve each hook under /hooks. Until then, Codex skips the hooks without a word."
}
