import * as Context from "effect/Context"
import { makeComparer } from "./stamps.js"

/** The process's comparer of stamps. The command line provides one that has begun to compare already. */
export class StampsComparer extends Context.Reference<StampsComparer>()("polydeukes-effect/StampsComparer", {
  defaultValue: makeComparer
}) {}
