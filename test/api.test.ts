// A line that leaves the snapshot, or changes in it, may break a user's program.
import { readFileSync } from "node:fs"
import { relative } from "node:path"
import ts from "typescript"
import { expect, it } from "vitest"

const printer = ts.createPrinter({ removeComments: true })

it("the public API is as recorded", async () => {
  const { bin, exports, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"))
  const entries = Object.values(exports).flatMap(({ types }) => types ?? [])
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [] })
  const checker = program.getTypeChecker()
  const fileOf = (node: ts.Node) => relative(".", node.getSourceFile().fileName)

  const shown = new Set<ts.Node>(
    entries.flatMap((entry) => program.getSourceFile(entry).statements.filter((each) => !ts.isImportDeclaration(each)))
  )
  // An internal declaration reaches users when a public one names it.
  const follow = (node: ts.Node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node)
    const named = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol
    for (const declaration of named?.declarations ?? []) {
      if (!fileOf(declaration).startsWith("dist/internal/")) continue
      shown.add(ts.findAncestor(declaration, ({ parent }) => ts.isSourceFile(parent)))
    }
    ts.forEachChild(node, follow)
  }
  for (const statement of shown) follow(statement)

  const sections = [...new Set([...shown].map((each) => each.getSourceFile()))].map((source) => {
    const statements = source.statements.filter((each) => shown.has(each))
    const printed = statements.map((each) => printer.printNode(ts.EmitHint.Unspecified, each, source))
    return [`// ${fileOf(source)}`, ...printed].join("\n")
  })
  const manifest = JSON.stringify({ bin: Object.keys(bin), exports: Object.keys(exports), peerDependencies }, null, 2)
  await expect(`${[manifest, ...sections].join("\n\n")}\n`).toMatchFileSnapshot("api.snapshot.txt")
})
