// A line that leaves the snapshot, or changes in it, may break a user's program.
import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import ts from "typescript"
import { expect, it } from "vitest"

const printer = ts.createPrinter({ removeComments: true })

it("the public API is as recorded", async () => {
  const { bin, exports, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"))
  const files = new Set<string>(Object.values(exports).flatMap(({ types }) => (types ? join(types) : [])))
  const sections = [JSON.stringify({ bin: Object.keys(bin), exports: Object.keys(exports), peerDependencies }, null, 2)]
  for (const file of files) {
    const source = ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest)
    // An internal file reaches users only through the types that a public one takes from it.
    const isType = (statement) => ts.isInterfaceDeclaration(statement) || ts.isTypeAliasDeclaration(statement)
    const shown = source.statements.filter((each) =>
      file.includes("internal") ? isType(each) : !ts.isImportDeclaration(each)
    )
    sections.push(
      [`// ${file}`, ...shown.map((each) => printer.printNode(ts.EmitHint.Unspecified, each, source))].join("\n")
    )
    for (const { fileName } of ts.preProcessFile(source.text).importedFiles) {
      if (fileName.startsWith(".")) files.add(join(dirname(file), fileName.replace(/\.js$/, ".d.ts")))
    }
  }
  await expect(`${sections.join("\n\n")}\n`).toMatchFileSnapshot("api.snapshot.txt")
})
