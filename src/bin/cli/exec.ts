import { type Command, makeCommand } from "./command.js"
import { mistake } from "./output.js"

export const exec: Command = makeCommand({
  description: "Not built yet.",
  options: {},
  run: () => mistake("exec is not built yet")
})
