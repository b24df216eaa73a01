import { readdirSync, readFileSync } from "node:fs"

export const pages = [
  "README.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))
]

/** A page's code blocks in one language, in their order. */
export const blocksOf = (page: string, language: string) =>
  [
    ...readFileSync(page === "README" ? "README.md" : `docs/${page}.md`, "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)
  ].flatMap(([, tag, code]) => (tag === language ? code! : []))

/** The blocks of the README's two paths. */
export const readmePaths = () => {
  const [, setUpAgent, tryExec, installEffect3, , runProgram] = blocksOf("README", "sh")
  return { setUpAgent, tryExec, installEffect3, program: blocksOf("README", "ts")[0], runProgram }
}
