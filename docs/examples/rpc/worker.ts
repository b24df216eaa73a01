// Holds the checkout, so it builds the evidence as well as judging it.
import { NodeContext, NodeRuntime, NodeSocketServer } from "@effect/platform-node"
import { RpcSerialization, RpcServer } from "@effect/rpc"
import { Effect, Layer } from "effect"
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import { Judge } from "./protocol.js"

const [repoRoot, socket] = process.argv.slice(2) as [string, string]

const handlers = Judge.toLayer({
  CheckWrite: ({ content, path }) =>
    Evidence.write({ repoRoot, path, content }).pipe(
      Effect.flatMap((input) => checkCovenant({ repoRoot, input, timeout: "10 seconds" }))
    )
})

process.on("disconnect", () => process.exit())

RpcServer.layer(Judge).pipe(
  Layer.provide([handlers, RpcServer.layerProtocolSocketServer]),
  Layer.provide([NodeSocketServer.layer({ path: socket }), RpcSerialization.layerMsgPack]),
  Layer.provide([Embedded.layer, NodeContext.layer]),
  Layer.tap(() => Effect.sync(() => process.send?.("listening"))),
  Layer.launch,
  NodeRuntime.runMain
)
