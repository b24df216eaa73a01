import { type Command, makeCommand } from "./command.js"
import { mistake } from "./output.js"

export const test: Command = makeCommand({
  description: "Not built yet.",
  options: {},
  run: () => mistake("test is not built yet")
})
