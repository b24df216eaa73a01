import { type AnyRule, forbidText, irreversible, readOnly, usualSecret } from "./recipes.js"
import { blockItem, indented } from "./ruleText.js"

const item = (rule: AnyRule, indent = "  "): string => indented(indent, blockItem(rule)).join("\n")

/** Returns the text of the config that `init` writes. */
export const starterConfig = (hasDocsFolder: boolean): string => {
  const automation = readOnly([".git/hooks", ".github/workflows"], {
    id: "read-only-automation",
    why: "hooks and workflows run with the rights of the people who work here"
  })
  const conflictMarkers = forbidText(["**"], "^(?:<{7}|>{7}) .*", {
    id: "no-conflict-markers",
    why: "a merge was left unfinished",
    advise: true
  })
  const memory = hasDocsFolder ? "include: ['docs/**/*.md']" : "include: ['**/*.md']\n  exclude: ['**/node_modules']"
  return `# The rules that coding agents are held to here. This file is always protected itself.
# Add a rule with "pdks-effect rule add", and try it on examples with "pdks-effect test".

# No tool may change these, and a shell command may not name them, even to read. They are literal paths, not globs.
protectedPaths: []

# Rules about files. They judge what an agent writes, what its commands change, and diffs.
disciplines:
${item(automation)}

${item(conflictMarkers)}

# Rules about shell commands, actors and earlier tool calls.
sessionDisciplines: []

# Rules that stop what cannot be undone: commands such as a forced push, and secrets reaching the model.
# pdks-effect and its library apply them. pdks alone ignores them.
adapters:
  effect:
    rules:
${item(irreversible([], {}), "      ")}

${item(usualSecret([], {}), "      ")}

# The Markdown that "pdks-effect search" reads.
memory:
  ${memory}
`
}
