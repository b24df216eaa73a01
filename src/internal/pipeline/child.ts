import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { type Output, type Request, Spawner } from "../../Spawner.js"
import { exchange } from "../verbs/exchange.js"

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true })

export const printedText = (bytes: Uint8Array): string => utf8.decode(bytes)

/**
 * Runs a child process. A failure of the spawner becomes a plain failure rather than Unjudged, because the step was
 * already judged. The message calls the program `shownAs`, so that it does not depend on this machine's paths.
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
