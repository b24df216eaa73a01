import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Command, PlainCommand } from "./command.js"

export const withPlatform = (command: Command): PlainCommand => ({
  ...command,
  run: (options, operands) =>
    Effect.provide(command.run(options, operands), Layer.merge(NodeFileSystem.layer, NodePath.layer))
})
