// The end of a turn: rules about a whole change, such as `requires`, can be judged only now. Nothing is undone.
import * as Effect from "effect/Effect"
import { Covenant } from "../../../Covenant.js"
import type { Finding, Unjudged } from "../../../Verdict.js"
import { configRootOf } from "../../engine/commands/worktrees.js"
import { judgeTurn } from "../../workspace/history/turn.js"
import { onStore } from "../../workspace/service/attempt.js"
import { planStep } from "../../workspace/steps/plan.js"
import { withStoreLock } from "../../workspace/store/lock.js"
import { closeWatches, openWatch } from "../../workspace/transaction/watch.js"
import { turnEndText } from "../shared/modelText.js"
import type { Answer } from "./events.js"
import { type Hooked, inRoot, isRemovedWorktree } from "./hooked.js"
import { paragraphs } from "./payload.js"
import { closeCalls } from "./unfinished.js"

/** Some hosts would go on for ever with an agent that cannot satisfy a rule. */
const mostReturns = 2

export const turnEnd = (hooked: Hooked, hasBackgroundWork: boolean): Effect.Effect<Answer, Unjudged> =>
  Effect.gen(function* () {
    const { conversation } = hooked
    const notes = yield* closeCalls(
      hooked,
      undefined,
      "mayHaveRun",
      ({ isOfSubagent }) => !(isOfSubagent && hasBackgroundWork)
    )
    const turn = yield* onStore(conversation.turn)
    const [findings, watched] = [[] as Array<Finding>, [] as Array<string>]
    for (const root of new Set(turn.map((note) => note.root))) {
      // A plain folder may have taken the place of a removed worktree.
      if (isRemovedWorktree(hooked, root) || (root !== (hooked.started ?? root) && !configRootOf(root))) continue
      const { settings, covenant } = inRoot(hooked, root)
      const planned = yield* planStep({
        ...settings.transaction,
        ...settings.check,
        tool: "end of turn",
        conversation: settings.conversation
      })
      const withJudge = Effect.provideService(Covenant, covenant)
      const own = turn.filter((note) => note.root === root)
      if (own.some(({ what }) => what === "leftRunning")) {
        notes.push(
          ...(yield* withJudge(withStoreLock(planned.home, closeWatches(planned.home, settings.check, false)))).notes
        )
        if (hasBackgroundWork) yield* Effect.as(withStoreLock(planned.home, openWatch(planned, [])), watched.push(root))
      }
      const since = own.find(({ what }) => what === "began")?.historyEnd
      if (since !== undefined) findings.push(...(yield* withJudge(judgeTurn(planned, since, settings.check))))
    }

    const isBroken = findings.some(({ level }) => level === "block")
    if (isBroken && turn.filter(({ what }) => what === "sentBack").length < mostReturns) {
      yield* onStore(() => conversation.addToTurn({ what: "sentBack", root: turn[0]!.root }))
      return { refusal: turnEndText(findings, "agent"), warning: paragraphs(...notes) }
    }
    yield* onStore(() => {
      conversation.endTurn()
      for (const root of watched) conversation.addToTurn({ what: "leftRunning", root })
    })
    return { warning: paragraphs(...notes, findings.length > 0 ? turnEndText(findings, "person") : undefined) }
  })
