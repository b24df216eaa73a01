import type * as Effect from "effect/Effect"
import type { Blocked, Empty, Found, Unavailable, Unjudged, Upheld } from "../../Verdict.js"
import type { CheckRequest, SearchRequest } from "./requests.js"

/** An engine implements both the `Covenant` service and the `Memory` service. */
export interface Engine {
  readonly check: (request: CheckRequest) => Effect.Effect<Upheld, Blocked | Unjudged>
  readonly search: (request: SearchRequest) => Effect.Effect<Found | Empty, Unavailable>
}
