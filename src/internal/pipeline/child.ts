import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { type Output, type Request, Spawner } from "../../Spawner.js"
import { exchange } from "../verbs/exchange.js"

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true })

export const printedText = (bytes: Uint8Array): string => utf8.decode(bytes)

/**
 * The spawner's Unjudged becomes a plain failure, since the step was judged and it is the action that failed. It
 * speaks of `shownAs`, and not of where this machine keeps the program.
 */
export const runChild = (
  shownAs: string,
  request: Request,
  timeout: Duration.Duration | undefined
): Effect.Effect<Output, string, Spawner> =>
  Effect.flatMap(Spawner, (spawner) => exchange(spawner, { endDescendants: "onKill", ...request }, timeout)).pipe(
    Effect.mapError(({ reason }) => reason.replaceAll(request.command, () => shownAs))
  )

export const describeExit = (who: string, { status, signal, stdout, stderr }: Output): string => {
  const ending = status === null ? `was killed by ${signal ?? "a signal"}` : `exited with status ${status}`
  const printed = printedText(stderr).trim() || printedText(stdout).trim()
  return `${who} ${ending}${printed && `: ${printed}`}`
}
