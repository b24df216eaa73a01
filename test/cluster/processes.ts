import { Effect } from "effect"
import { fork } from "node:child_process"
import { on, once } from "node:events"

/** Runs a script of this folder until the scope closes. `next` is its next message, or `"ended"`. */
export const start = (script: string, args: Array<string>, env = {}) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const options = { execArgv: ["--import", "tsx"], env: { ...process.env, ...env } }
      const child = fork(new URL(script, import.meta.url), args, options)
      const [exited, messages] = [once(child, "exit"), on(child, "message")]
      const ended = exited.then(() => new Promise((resolve) => setTimeout(resolve, 100, { value: ["ended"] })))
      return {
        // Without a callback, a message that meets a dying process would fail `exited`. `next` reports the death.
        send: (message) => Effect.sync(() => child.send(message, () => {})),
        next: Effect.promise(async () => (await Promise.race([messages.next(), ended])).value[0]),
        kill: Effect.promise(() => (child.kill("SIGKILL"), exited))
      }
    }),
    ({ kill }) => kill
  )
