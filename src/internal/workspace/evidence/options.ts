// What a tool hands over is often untyped, and a missing field must be a typed failure.
import { filePath, optionsChecker } from "../../core/options.js"
import { anyObject, expecting, having, optional, type Shape, text } from "../../core/shape.js"
import { isString } from "../../core/values.js"

type Checker = ReturnType<typeof optionsChecker>

const checkerOf = (fields: Readonly<Record<string, Shape>>): Checker =>
  optionsChecker({ repoRoot: filePath, cwd: optional(text), ...fields }, ["tool", "actor", "session"])

export const refuseWrite: Checker = checkerOf({
  path: text,
  content: expecting("string or bytes", (content) => isString(content) || content instanceof Uint8Array)
})

export const refuseRemove: Checker = checkerOf({ path: text })

const variables: Shape = (env) =>
  anyObject(env) ?? having(Object.fromEntries(Object.keys(env as object).map((name) => [name, text])))(env)

export const refuseShell: Checker = checkerOf({
  command: text,
  env: optional(variables)
})
