#!/usr/bin/env node
// A hook before a call that may only read is offered to a small bundle first. Everything else goes to the whole program.
import { pastSizeLimit } from "../../internal/core/limits.js"
import type * as QuickHook from "../quick-hook.js"
import { openStdin, readUpToLimit } from "../readUpToLimit.js"
import { runBundle } from "./bundles.js"
import { mayOnlyRead } from "./mayOnlyRead.js"

const readInput = async (): Promise<Uint8Array> => {
  const bytes = await readUpToLimit(openStdin())
  if (bytes === undefined) throw new Error(pastSizeLimit("it"))
  return bytes
}

const startHook = async (hostName: string): Promise<void> => {
  const input = readInput()
  const passes = input.then((bytes) => {
    const text = new TextDecoder().decode(bytes)
    const isWorthTrying = text.includes("PreToolUse") && mayOnlyRead(text)
    return isWorthTrying && (runBundle("quick-hook") as typeof QuickHook).passes(hostName, text)
  })
  // The whole program meets the same fault, and knows how to tell the host of it.
  if (await passes.catch(() => false)) return
  const readAgain = async function* () {
    yield await input
  }
  Object.defineProperty(process, "stdin", { value: readAgain() })
  runBundle("pdks-effect")
}

const [command, operand, ...others] = process.argv.slice(2)
if (command === "hook" && (operand === "claude" || operand === "codex") && others.length === 0) void startHook(operand)
else runBundle("pdks-effect")
