// External capabilities: version 1 of the manifest, and of the exchange with its command.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Schema from "@effect/schema/Schema"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import type { CovenantInput } from "../../CovenantInput.js"
import type { Output, Spawner } from "../../Spawner.js"
import { checkProgram, findOnPath } from "../node/executables.js"
import { causeOf } from "../replay/error.js"
import { replacing, rootsOf } from "../replay/roots.js"
import { type Capability, toolCallInput, type Values } from "./capability.js"
import { describeExit, runChild } from "./child.js"
import { asText } from "./program.js"
import { decode, decodeVersioned, Key, parseJson, readJson } from "./documents.js"
import { invalid, type InvalidPipeline } from "./errors.js"

const defaultSeconds = 60

const Id = Schema.String.pipe(
  Schema.pattern(/^[A-Za-z0-9][\w.-]*$/, { message: () => "must be letters and digits, with . _ or - between them" })
)

const Keys = Schema.optional(Schema.Array(Key))

export const Manifest = Schema.Struct({
  $schema: Schema.optional(Schema.String),
  version: Schema.Literal(1),
  providerId: Id,
  command: Schema.NonEmptyArray(Schema.String).annotations({
    description: "The program and its arguments. A word that starts with ./ or ../ is relative to the manifest."
  }),
  timeout: Schema.optional(Schema.Positive.annotations({ description: "Seconds for each call; 60 by default." })),
  capabilities: Schema.NonEmptyArray(
    Schema.Struct({
      name: Id,
      description: Schema.optional(Schema.String),
      args: Keys,
      optionalArgs: Keys,
      results: Keys,
      safeToRepeat: Schema.optional(Schema.Boolean)
    })
  )
}).annotations({ title: "Provider manifest" })

const Envelope = Schema.Union(
  Schema.Struct({ result: Schema.Record({ key: Key, value: Schema.Unknown }) }),
  Schema.Struct({ error: Schema.Struct({ code: Schema.optional(Schema.String), message: Schema.String }) })
)

const readAnswer = (output: Output): Either.Either<Values, string> => {
  const answer = parseJson(output.stdout).pipe(
    Either.mapLeft((why) => `it ${why}`),
    Either.flatMap((json) => decode(Envelope, "answer", json))
  )
  if (Either.isRight(answer) && "error" in answer.right) {
    const { code, message } = answer.right.error
    return Either.left(code === undefined ? message : `${code}: ${message}`)
  }
  if (output.status !== 0) return Either.left(describeExit("the provider", output))
  return Either.mapBoth(answer, {
    onLeft: (why) => `the provider's answer is neither a result nor an error: ${why}`,
    onRight: (envelope) => Record.map("result" in envelope ? envelope.result : {}, asText)
  })
}

const shellWord = (word: string): string => (/^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

/** The tool call, and the command line as the manifest spells it, so that rules about commands apply too. */
const evidenceOf = (name: string, args: Values, words: ReadonlyArray<string>): CovenantInput => ({
  ...toolCallInput(name, args),
  toolCalls: [
    { name, args },
    { name: "shell", args: { command: words.map(shellWord).join(" ") } }
  ],
  tools: { mutating: [name], shell: ["shell"], commandArgs: ["command"] }
})

const loadManifest = Effect.fnUntraced(function* (file: string) {
  const path = yield* Path
  const broken = (why: string): InvalidPipeline => invalid(`${file}: ${why}`)
  const manifest = yield* Either.mapLeft(decodeVersioned(Manifest, "manifest", yield* readJson(file)), broken)
  const folders = yield* rootsOf(path.dirname(file))
  const [folder] = folders
  const [program, ...words] = manifest.command
  const command = program.includes("/") ? path.resolve(folder, program) : findOnPath(program)
  if (command === undefined) return yield* broken(`there is no ${program} on PATH; write ./${program} for a file`)
  const refusal = checkProgram(command, folder)
  if (refusal !== undefined) return yield* broken(refusal.reason)
  const commandArgs = words.map((word) => (/^\.\.?\//.test(word) ? path.resolve(folder, word) : word))
  const timeout = Duration.seconds(manifest.timeout ?? defaultSeconds)

  return manifest.capabilities.map((declared): Capability<Spawner> => {
    const name = `${manifest.providerId}.${declared.name}`
    return {
      ...declared,
      name,
      evidence: ({ args }) => Effect.succeed(evidenceOf(name, args, manifest.command)),
      run: ({ args, repoRoot }) => {
        const stdin = Buffer.from(`${JSON.stringify({ version: 1, capability: declared.name, args })}\n`)
        return runChild(program, { command, args: commandArgs, cwd: repoRoot, stdin }, timeout).pipe(
          Effect.flatMap(readAnswer),
          // A crash names the provider's own files.
          Effect.mapError(replacing(folders, "<provider>"))
        )
      }
    }
  })
})

export const loadProviders = (
  folder: string
): Effect.Effect<ReadonlyArray<Capability<Spawner>>, InvalidPipeline, FileSystem | Path> =>
  Effect.gen(function* () {
    const [fs, path] = [yield* FileSystem, yield* Path]
    const names = yield* Effect.mapError(fs.readDirectory(folder, { recursive: true }), (error) =>
      invalid(`cannot read the provider folder ${folder}: ${causeOf(error)}`)
    )
    const manifests = names.filter((name) => name.endsWith(".provider.json")).sort()
    return (yield* Effect.forEach(manifests, (name) => loadManifest(path.join(folder, name)))).flat()
  })
