import { type Command, makeCommand } from "./command.js"
import { mistake } from "./output.js"

export const recover: Command = makeCommand({
  description: "Not built yet.",
  options: {},
  run: () => mistake("recover is not built yet")
})
