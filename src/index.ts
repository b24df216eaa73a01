/**
 * The verbs, their results and their services. Engines, hosts and tools have their own subpaths, so that importing this
 * entry loads none of them.
 *
 * @since 0.1.0
 */
export { checkChangeSet, checkCovenant, guard, verdict } from "./Covenant.js"
export { memorySearch } from "./Memory.js"
export { Blocked, Empty, Found, Unavailable, Unjudged, Upheld } from "./Verdict.js"

export * as Covenant from "./Covenant.js"
export * as CovenantInput from "./CovenantInput.js"
export * as ExecutableResolver from "./ExecutableResolver.js"
export * as Memory from "./Memory.js"
export * as Spawner from "./Spawner.js"
export * as Verdict from "./Verdict.js"
