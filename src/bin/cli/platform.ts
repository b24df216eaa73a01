import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Command, PlainCommand } from "./command.js"

export const withPlatform = (command: Command): PlainCommand => ({
  ...command,
  run: (...given) => Effect.provide(command.run(...given), Layer.merge(NodeFileSystem.layer, NodePath.layer))
})
