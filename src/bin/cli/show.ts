import { type Command, makeCommand } from "./command.js"
import { mistake } from "./output.js"

export const show: Command = makeCommand({
  description: "Not built yet.",
  options: {},
  run: () => mistake("show is not built yet")
})
