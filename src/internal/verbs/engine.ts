import type * as Effect from "effect/Effect"
import type { Blocked, Empty, Found, Unavailable, Unjudged, Upheld } from "../../Verdict.js"
import type { CheckRequest, SearchRequest } from "./requests.js"

/** The methods of both services. */
export interface Engine {
  readonly check: (request: CheckRequest) => Effect.Effect<Upheld, Blocked | Unjudged>
  readonly search: (request: SearchRequest) => Effect.Effect<Found | Empty, Unavailable>
}
