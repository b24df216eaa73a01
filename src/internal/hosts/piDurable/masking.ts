// Masks the output of a running tool, before the harness shortens or stores it.
import type { ToolExecutionApi } from "@earendil-works/pi-durable"
import type { Masking } from "../../workspace/steps/secrets.js"

/**
 * Wraps the api so that all output is masked. Text that could be the start of a secret is held back, so call `flush`
 * when the tool has ended.
 */
export const maskedApi = (
  api: ToolExecutionApi,
  { mask, textStream }: Masking
): { api: ToolExecutionApi; flush: () => void } => {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true })
  let stream = textStream()
  const pass = (text: string): void => {
    if (text !== "") api.output(text)
  }
  const flush = (): void => {
    pass(stream.end())
    stream = textStream()
  }
  return {
    flush,
    api: {
      ...api,
      output: (chunk) => pass(stream.push(typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true }))),
      // With an output window, the environment would skip text, and so could cut a secret in two.
      outputWindow: undefined,
      retainedOutput: () => {
        flush()
        return api.retainedOutput()
      },
      diagnostic: (diagnostic) => api.diagnostic(mask(diagnostic)),
      details: (value, context) => api.details(mask(value), context)
    }
  }
}
