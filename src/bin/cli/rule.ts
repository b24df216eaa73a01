import { type Command, makeCommand } from "./command.js"
import { mistake } from "./output.js"

export const rule: Command = makeCommand({
  description: "Not built yet.",
  options: {},
  run: () => mistake("rule is not built yet")
})
