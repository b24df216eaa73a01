import { homedir } from "node:os"
import { relative } from "node:path"
import { expect, it } from "vitest"
import { plainWrites } from "../../../../src/internal/engine/commands/plainWrites.js"
import { project } from "../../../support/project.js"

const root = project({ "a.txt": "", "b.txt": "", ".c.txt": "", "src/d.ts": "", "app/[id]/e.ts": "" })

it.each([
  ["echo x > a 2>> b &> c >| d", "+a +b +c +d"],
  ["ls > /dev/null 2>&1 < a.txt", ""],
  ["{ ls; } > a; cat > b <<E\necho > c\nE", "+a +b"],
  ["ls | sudo tee -a a b", "+a +b"],
  ["sed -i s/a/b/ *.txt", "+a.txt +b.txt"],
  ["sed -i '' -e s/a/b/ a; sed -Ei.bak s/a/b/ b; sed --in-place=.old s/a/b/ c; sed s/a/b/ d", "+a +b +c"],
  ["perl -pi -e s/a/b/ a; perl -Ilib b c", "+a"],
  ["rm -rf src missing; unlink a", "-src -missing -a"],
  ["rm app/[id]/*.ts", "-app/[id]/e.ts"],
  ["mv a.txt z", "-a.txt +z"],
  ["mv a.txt b.txt src", "-a.txt -b.txt +src/a.txt +src/b.txt"],
  ["cp -t src a.txt; cp -r src new/; ln -s a.txt link", "+src/a.txt +new/src +link"],
  ["touch -d today a; truncate -s 0 b; dd if=a of=c; curl -so d localhost", "+a +b +c +d"],
  ["git rm -r src; git rm --cached a; git rm -n b; git -C src mv d.ts e.ts", "-src -src/d.ts +src/e.ts"],
  ['cd src && F=x; bash -c "echo > $F"; for n in 1 2; do touch $n; done', "+src/x +src/1 +src/2"],
  ["rm $X; echo > $(date).log; find . -name '*.ts' -delete", ""],
  ["docker exec app rm a; pnpm rm a; npm install a b; echo 'rm a'; rm --help a", ""],
  ["rm a; echo 'open", ""]
])("%s", (command, expected) => {
  const found = plainWrites(command, root).map(
    ({ path, effect }) => (effect === "write" ? "+" : "-") + relative(root, path)
  )
  expect(found.join(" ")).toBe(expected)
})

it("expands the home folder", () => {
  expect(plainWrites("echo >> ~/.profile", root)).toEqual([{ path: `${homedir()}/.profile`, effect: "write" }])
})
