#!/usr/bin/env node
// A hook before a call that may only read is offered to a small bundle first. Everything else goes to the whole program.
import { pastSizeLimit } from "../../internal/core/limits.js"
import { unlessThrown } from "../../internal/core/values.js"
import type * as HeadStart from "../head-start.js"
import type * as QuickHook from "../quick-hook.js"
import { openStdin, readUpToLimit } from "../readUpToLimit.js"
import { runBundle } from "./bundles.js"
import { guessCall } from "./guessCall.js"

const readInput = async (): Promise<Uint8Array> => {
  const bytes = await readUpToLimit(openStdin())
  if (bytes === undefined) throw new Error(pastSizeLimit("it"))
  return bytes
}

const passesAtOnce = (hostName: string, text: string): boolean => {
  // A command needs the parser and the judge, and a read tool needs neither.
  const kind = text.includes('"command"') ? "command" : "tool"
  return (runBundle("quick-hook", kind) as typeof QuickHook).passes(hostName, text)
}

/** The whole program meets any fault here again, and knows how to tell the host of it. */
const startHook = async (hostName: string): Promise<void> => {
  const input = readInput()
  const text = await input.then((bytes) => new TextDecoder().decode(bytes)).catch(() => "")
  const kind = guessCall(text)
  if (kind === "before-read" && unlessThrown(() => passesAtOnce(hostName, text))) return
  const mayBeCommand = text.includes('"command"') && kind !== "other"
  const comparer = mayBeCommand
    ? unlessThrown(() => (runBundle("head-start") as typeof HeadStart).begin(text))
    : undefined
  const readAgain = async function* () {
    yield await input
  }
  Object.defineProperty(process, "stdin", { value: readAgain() })
  runBundle("pdks-effect", kind, comparer)
}

const [command = "", operand, ...others] = process.argv.slice(2)
if (command === "hook" && (operand === "claude" || operand === "codex") && others.length === 0) void startHook(operand)
else runBundle("pdks-effect", ["check", "diff", "exec", "hook", "search"].includes(command) ? command : "other")
