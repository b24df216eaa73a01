// A provider is an external program that offers capabilities. This file reads its manifest, in version 1 of the format,
// and says how its command is judged and run.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Schema from "@effect/schema/Schema"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { CovenantInput } from "../../CovenantInput.js"
import type { Spawner } from "../../Spawner.js"
import { within } from "../core/fault.js"
import { shellWord } from "../core/shellWord.js"
import { checkProgram, findOnPath } from "../pdks/executables.js"
import { causeOf } from "../replay/error.js"
import { replacing, rootsOf } from "../replay/roots.js"
import { readAnswer } from "./answer.js"
import { type Capability, toolCallInput, type Values } from "./capability.js"
import { runChild } from "./child.js"
import { decodedValue, decodeVersioned, mustBe, Key, readDocument } from "./documents.js"
import { invalid, type InvalidPipeline, orInvalid } from "./errors.js"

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
    description: "The program and its arguments. A word that starts with ./ or ../ is relative to the manifest.",
    ...mustBe('a list of the program and its arguments, such as ["node", "./main.mjs"]')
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

const plainWord = (word: string): string => (/^[\w./:@+-]+$/.test(word) ? word : shellWord(word))

/** The judge sees both the tool call and the manifest's command line, so that rules about commands apply too. */
const evidenceOf = (name: string, args: Values, words: ReadonlyArray<string>): CovenantInput => ({
  ...toolCallInput(name, args),
  toolCalls: [
    { name, args },
    { name: "shell", args: { command: words.map(plainWord).join(" ") } }
  ],
  tools: { mutating: [name], shell: ["shell"], commandArgs: ["command"] }
})

const loadManifest = Effect.fnUntraced(function* (file: string) {
  const [fs, path] = [yield* FileSystem, yield* Path]
  const broken = (why: string): InvalidPipeline => invalid(`${file}: ${why}`)
  const json = yield* readDocument(file)
  const manifest = yield* orInvalid(() => within(file, () => decodedValue(decodeVersioned(Manifest, "manifest", json))))
  const folders = rootsOf(path.dirname(file))
  const [folder] = folders
  const [program, ...words] = manifest.command
  const command = program.includes("/") ? path.resolve(folder, program) : findOnPath(program)
  if (command === undefined) return yield* broken(`there is no ${program} on PATH; write ./${program} for a file`)
  const refusal = checkProgram(command, folder)
  if (refusal !== undefined) return yield* broken(refusal.reason)
  const locate = (word: string) =>
    Effect.mapBoth(fs.access(path.resolve(folder, word)), {
      onFailure: (error) => broken(`cannot find ${word}: ${causeOf(error)}`),
      onSuccess: () => path.resolve(folder, word)
    })
  const commandArgs = yield* Effect.forEach(words, (word) =>
    /^\.\.?\//.test(word) ? locate(word) : Effect.succeed(word)
  )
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
          // A crash report names the provider's files, and the log should not depend on where those are.
          Effect.mapError(replacing(folders, "<provider>"))
        )
      }
    }
  })
})

/** Finds the manifests below a folder. It follows links, enters no folder twice, and skips `node_modules`. */
const findManifests = Effect.fnUntraced(function* (top: string) {
  const [fs, path] = [yield* FileSystem, yield* Path]
  const [folders, entered, manifests] = [[top], new Set<string>(), new Array<string>()]
  // A failure is ignored, because a link that leads nowhere holds no manifest.
  const isFolder = (name: string) =>
    Effect.match(fs.stat(name), { onSuccess: ({ type }) => type === "Directory", onFailure: () => false })
  for (const folder of folders) {
    const [real, names] = yield* Effect.mapError(Effect.all([fs.realPath(folder), fs.readDirectory(folder)]), (error) =>
      invalid(`cannot read the provider folder ${folder}: ${causeOf(error)}`)
    )
    if (entered.has(real)) continue
    entered.add(real)
    for (const name of names.filter((name) => name !== "node_modules").sort()) {
      const child = path.join(folder, name)
      if (name.endsWith(".provider.json")) manifests.push(child)
      else if (yield* isFolder(child)) folders.push(child)
    }
  }
  return manifests
})

export const loadProviders = (
  folder: string
): Effect.Effect<ReadonlyArray<Capability<Spawner>>, InvalidPipeline, FileSystem | Path> =>
  findManifests(folder).pipe(
    Effect.flatMap((manifests) => Effect.forEach(manifests, (file) => loadManifest(file))),
    Effect.map((declared) => declared.flat())
  )
