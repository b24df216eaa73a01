// Passes a command's output on with the project's secrets masked. The command writes to named pipes, since Node's own
// pipes are sockets, on which `> /dev/stdout` fails.
import { execFileSync, spawn } from "node:child_process"
import { closeSync, constants, fstatSync, mkdtempSync, openSync, rmSync } from "node:fs"
import { Socket } from "node:net"
import { tmpdir } from "node:os"
import { setImmediate } from "node:timers/promises"
import type { Masking } from "../../internal/workspace/steps/secrets.js"

export interface Output {
  /** The child's stdout and stderr. */
  readonly descriptors: ReadonlyArray<number>
  /** Call it once the child has its own copies of the descriptors. */
  readonly onStart: () => void
  /** Passes on what the child has written. Call it after the child's end. */
  readonly finish: () => Promise<void>
}

const passOn = (pipe: string, to: NodeJS.WriteStream, masking: Masking) => {
  const reader = new Socket({ fd: openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK), writable: false })
  const [writer, stream] = [openSync(pipe, "w"), masking.byteStream()]
  reader.on("data", (chunk: Buffer) => to.write(stream.push(chunk)))
  // When the caller stops reading, the command must learn of it as it would unguarded.
  to.on("error", () => reader.destroy())
  const finish = async (): Promise<void> => {
    // A server that the command has left running would die at its next line of output if nothing read the pipe.
    if (!reader.destroyed && !reader.readableEnded) {
      spawn("/bin/cat", [], { stdio: [reader, "ignore", "ignore"], detached: true, cwd: "/", env: {} }).unref()
    }
    reader.destroy()
    await new Promise((resolve) => to.write(stream.end(), resolve))
  }
  return { writer, finish }
}

const isOneFile = (): boolean => {
  const [out, error] = [fstatSync(1), fstatSync(2)]
  return out.dev === error.dev && out.ino === error.ino
}

/** A terminal is a person's, so it gets the output as it is. */
export const openOutput = (masking: Masking | undefined): Output => {
  const streams = [process.stdout, process.stderr].filter(({ isTTY }) => !isTTY)
  if (masking === undefined || streams.length === 0)
    return { descriptors: [1, 2], onStart: () => {}, finish: async () => {} }
  const folder = mkdtempSync(`${tmpdir()}/pdks-effect-`)
  try {
    // One pipe keeps the order of the two streams, where they go to one place.
    const masked = isOneFile() ? streams.slice(0, 1) : streams
    execFileSync("/bin/sh", ["-c", "command -p mkfifo 1 2"], { cwd: folder })
    const pipes = new Map(masked.map((to) => [to.fd as number, passOn(`${folder}/${to.fd}`, to, masking)]))
    return {
      descriptors: [1, 2].map((own) => (pipes.get(own) ?? (isOneFile() ? pipes.get(1) : undefined))?.writer ?? own),
      onStart: () => pipes.forEach(({ writer }) => closeSync(writer)),
      finish: async () => {
        // All that the child wrote is in the pipe by now, and Node reads it between two turns.
        for (let turns = 0; turns < 3; turns++) await setImmediate()
        for (const { finish } of pipes.values()) await finish()
      }
    }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
