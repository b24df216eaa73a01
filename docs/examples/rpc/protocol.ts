import { Rpc, RpcGroup } from "@effect/rpc"
import { Schema } from "effect"
import { Blocked, Unjudged, Upheld } from "polydeukes-effect"
import { toEffectSchema } from "polydeukes-effect/SchemaBridge"

export const Judge = RpcGroup.make(
  Rpc.make("CheckWrite", {
    payload: { path: Schema.String, content: Schema.String },
    success: toEffectSchema(Upheld),
    error: Schema.Union(toEffectSchema(Blocked), toEffectSchema(Unjudged))
  })
)
