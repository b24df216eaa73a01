// What every kind of step starts from: where its root and its store are, and what it was asked to do.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { randomUUID } from "node:crypto"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Unjudged } from "../../../Verdict.js"
import { parseTimeout } from "../../verbs/requests.js"
import { enterRoot } from "../../verbs/root.js"
import { onStore } from "../service/attempt.js"
import { enclosingIds } from "../service/enclosing.js"
import type { Plan } from "../store/format.js"
import { homeOf } from "../store/home.js"
import type { Settings } from "../transaction/options.js"
import { defaultMaxFileBytes, defaultMaxStoreBytes } from "../../core/limits.js"

export interface StepOptions extends Covenant.Options, Settings {
  readonly tool: string
  readonly command?: string | undefined
  /** Names the agent's conversation, for a host whose calls come in separate processes. */
  readonly conversation?: string | undefined
  readonly actor?: CovenantInput["actor"]
  readonly doomed?: Plan["doomed"]
  readonly textFindings?: Plan["textFindings"]
}

export interface Planned {
  readonly plan: Plan
  readonly home: string
  /** For each command that git is given. */
  readonly gitDeadline: Duration.Duration
}

export const defaultGitDeadline: Duration.Duration = Duration.seconds(60)

/** Node reads no larger file at once. */
export const largestFileBytes: number = 1024 * 1024 * 1024

export const planStep = (options: StepOptions): Effect.Effect<Planned, Unjudged> =>
  Effect.flatMap(enclosingIds, (within) => {
    const [root, timeout] = [enterRoot(options.repoRoot), parseTimeout(options.timeout)]
    if (typeof root !== "string") return Effect.fail(root)
    if (Either.isLeft(timeout)) return Effect.fail(timeout.left)
    const { tool, command, conversation, enforce, configLayer, telemetryPath, actor, base, textFindings } = options
    const plan: Plan = {
      id: randomUUID(),
      within,
      root,
      tool,
      command,
      conversation,
      enforce,
      configLayer,
      telemetryPath,
      actor,
      base,
      textFindings,
      doomed: options.doomed,
      changeSet: options.changeSet ?? false,
      include: options.include ?? [],
      undo: options.reportOnly ? "nothing" : (options.undo ?? "refused"),
      // The limits go into JSON, which has no infinity.
      maxFileBytes: Math.min(options.maxFileBytes ?? defaultMaxFileBytes, largestFileBytes),
      maxStoreBytes: Math.min(options.maxStoreBytes ?? defaultMaxStoreBytes, Number.MAX_SAFE_INTEGER)
    }
    const gitDeadline = timeout.right ?? defaultGitDeadline
    return onStore(() => ({ plan, home: homeOf(root, options.store), gitDeadline }))
  })

/** The id that people see and type. */
export const shortId = ({ id }: Pick<Plan, "id">): string => id.slice(0, 8)
