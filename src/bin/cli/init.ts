import * as Effect from "effect/Effect"
import { existsSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { errorCode } from "../../internal/core/fault.js"
import { configNames } from "../../internal/engine/config/configFile.js"
import { starterConfig } from "../../internal/engine/recipes/starter.js"
import { makeCommand, type PlainCommand } from "./command.js"
import { root } from "./engine.js"
import { mistake, print } from "./output.js"

const createWhole = (path: string, text: string): Error | undefined => {
  try {
    writeFileSync(path, text, { flag: "wx" })
    return undefined
  } catch (error) {
    // A partly written config is removed, because it might load with some rules missing.
    if (errorCode(error) !== "EEXIST" && existsSync(path)) rmSync(path)
    return error as Error
  }
}

export const init: PlainCommand = makeCommand({
  description: "Write a commented starter config. It overwrites nothing.",
  options: { root },
  run: ({ root }) =>
    Effect.suspend(() => {
      const candidates = configNames.map((name) => join(root, name))
      // A second config under another name would make the project's rules ambiguous.
      const existing = candidates.find((path) => existsSync(path))
      if (existing !== undefined) return mistake(`${existing} already exists; nothing was written`)
      const error = createWhole(candidates[0]!, starterConfig(existsSync(join(root, "docs"))))
      if (error !== undefined) return mistake(`cannot write a config in ${root}: ${error.message}`)
      return print(
        `Wrote ${candidates[0]}. Add .polydeukes/ to .gitignore, and your own rules with pdks-effect rule add.\n` +
          "Commit the config: it protects itself, so a diff is Blocked until then."
      )
    })
})
