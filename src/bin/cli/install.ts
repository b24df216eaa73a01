import * as Effect from "effect/Effect"
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { isDeepStrictEqual } from "node:util"
import { shellWord } from "../../internal/core/shellWord.js"
import type { Host } from "../../internal/hosts/hooks/events.js"
import { parseSettings, withOurHooks, withoutOurHooks } from "../../internal/hosts/hooks/hookSettings.js"
import { nearestRoot } from "../../internal/hosts/hooks/root.js"
import { replaceFile } from "../../internal/pipeline/replaceFile.js"
import { enterRoot } from "../../internal/verbs/root.js"
import { onFiles } from "../../internal/workspace/service/attempt.js"
import { realPlace, textOfFile } from "../../internal/workspace/service/files.js"
import { hostNamed, hostOperand } from "./agents.js"
import { makeCommand, type PlainCommand, toggle } from "./command.js"
import { root } from "./engine.js"
import { asMistake, mistake, print } from "./output.js"
import { keepSpareCopy, spareCopyInShell } from "./spareCopy.js"

const inProject = "node_modules/.bin/pdks-effect"

const notInstalled =
  "The guard is not installed, so no tool may run. A person must install the packages of this project."

/**
 * Builds the command that a hook runs. The agent's settings are committed, so the command must also work on a
 * teammate's machine. It runs the project's own copy of this program, or else the spare one. With neither it refuses
 * each call, since Codex would run a call whose hook only fails.
 */
const commandFor = (host: Host, name: string, repoRoot: string): string => {
  const isProjects = (folder: string): boolean =>
    existsSync(join(folder, inProject)) || (folder !== "/" && isProjects(dirname(folder)))
  if (!isProjects(repoRoot)) return `${shellWord(realpathSync(process.argv[1]!))} hook ${name}`
  keepSpareCopy()
  return [
    `d="${host.projectFolder}"`,
    `until [ -x "$d/${inProject}" ] || [ -z "$d" ]; do d="\${d%/*}"; done`,
    `p="$d/${inProject}"`,
    `[ -x "$p" ] || p="${spareCopyInShell}"`,
    `[ -x "$p" ] || { echo '${notInstalled}' >&2; grep -q '"PreToolUse"' && exit 2; exit 1; }`,
    `exec "$p" hook ${name}`
  ].join("; ")
}

/** Prints the settings with the indentation and line ends that the file already has. */
const printedLike = (settings: object, text: string): string => {
  const json = `${JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`
  return text.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json
}

export const install: PlainCommand = makeCommand({
  description: "Add the guard's hooks to an agent's settings in this project. Other settings are kept.",
  operands: [hostOperand],
  options: { root, remove: toggle("Take the guard's hooks out again.") },
  run: ({ root, remove }, [name = ""]) =>
    Effect.gen(function* () {
      const [host, repoRoot] = [yield* hostNamed(name), enterRoot(root)]
      if (typeof repoRoot !== "string") return yield* mistake(repoRoot.reason)
      const [file, shown] = [realPlace(join(repoRoot, host.hooksFile)), relative(".", join(root, host.hooksFile))]
      const text = yield* onFiles(`cannot read ${shown}`, () => textOfFile(file))
      const settings = parseSettings(text)
      if (settings === undefined) return yield* mistake(`${shown} is not a JSON object, so it was left as it is`)

      const isChanged = yield* onFiles(`cannot change ${shown}`, () => {
        const wanted = remove
          ? withoutOurHooks(settings)
          : withOurHooks(host, settings, commandFor(host, name, repoRoot))
        if (isDeepStrictEqual(wanted, settings)) return false
        mkdirSync(dirname(file), { recursive: true })
        if (Object.keys(wanted).length === 0) rmSync(file)
        else replaceFile(file, printedLike(wanted, text))
        return true
      })
      if (remove)
        return yield* print(isChanged ? `Removed the hooks from ${shown}.` : `${shown} has none of the guard's hooks.`)
      const steps = [
        nearestRoot(repoRoot) === undefined &&
          "Run `pdks-effect init`. Until there is a config, the guard refuses every command and every write.",
        host.nextSteps,
        "After the agent's first command, run `pdks-effect doctor` to see that the hooks have run.",
        `Commit ${shown} to guard your teammates' agents too.`
      ]
      const done = isChanged ? `Added the hooks to ${shown}.` : `${shown} has the hooks already.`
      yield* print([`${done} What is left to do:`, ...steps.filter(Boolean).map((step) => `- ${step}`)].join("\n"))
    }).pipe(asMistake)
})
