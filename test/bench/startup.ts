// From starting an executable to its verdict.
import { join, resolve } from "node:path"
import { atMost, interleaved } from "./measure.js"
import { bareSpawn, edit, project, protectedPaths } from "./workloads.js"

const root = project({ protectedPaths }, { "empty.cjs": "" })
const input = JSON.stringify(edit(2048))
const node =
  (...args: Array<string>) =>
  () =>
    bareSpawn(process.execPath, args, root, input)

const { empty, effect, embedded } = await interleaved(
  {
    empty: node(join(root, "empty.cjs")),
    effect: node(resolve("dist/bin/pdks-effect.cjs"), "check", "-", "--engine", "embedded"),
    embedded: node(resolve("dist/bin/pdks-embedded.cjs"), "covenant", "check", "--enforce", "block", "--unattended")
  },
  { rounds: 60 }
)
atMost("pdks-effect check against an empty node", 4, effect, empty)
atMost("pdks-embedded against an empty node", 2.5, embedded, empty)
