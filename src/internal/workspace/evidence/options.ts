// Validates the options of `Evidence`. A tool's arguments are often untyped, and a missing field must give a typed
// failure rather than a crash.
import { filePath, optionsChecker } from "../../core/options.js"
import { anyObject, expecting, having, optional, type Shape, text } from "../../core/shape.js"
import { isString } from "../../core/values.js"

type OptionsChecker = ReturnType<typeof optionsChecker>

const checkerOf = (fields: Readonly<Record<string, Shape>>): OptionsChecker =>
  optionsChecker({ repoRoot: filePath, cwd: optional(text), configLayer: optional(filePath), ...fields }, [
    "tool",
    "actor",
    "session"
  ])

export const refuseWrite: OptionsChecker = checkerOf({
  path: text,
  content: expecting("string or bytes", (content) => isString(content) || content instanceof Uint8Array)
})

export const refusePath: OptionsChecker = checkerOf({ path: text })

const variables: Shape = (env) =>
  anyObject(env) ?? having(Object.fromEntries(Object.keys(env as object).map((name) => [name, text])))(env)

export const refuseShell: OptionsChecker = checkerOf({
  command: text,
  env: optional(variables)
})
