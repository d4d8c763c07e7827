// An editor that drives DSH over the Agent Client Protocol, and answers its approval prompts.
import { createInterface } from 'node:readline'
import { createHome, createTempDirectory } from './install.js'
import { startModel } from './model.js'
import { startDsh } from './suite.js'

let install

/**
 * `answer(prompt)` returns true for yes. `prompts` holds the questions, and `runTurn()` resolves to the tool results.
 */
export async function startEditor(t, steps, answer, { config = {}, env, ...options } = {}) {
  const model = await startModel(steps)
  const dsh = await startDsh(t, {
    install: (install ??= createHome({ profile: 'acp' })),
    config,
    env: { ...model.env, ...env },
    ...options,
  })
  // The protocol carries no reason, so a listener records it before the approval handler runs.
  await dsh.run(
    ({ ctx, state }) =>
      void ctx.on(
        'approval/request',
        (request, next) => {
          ;(state.reasons ??= {})[request.callId] = request.displayReason
          return next()
        },
        { prepend: true },
      ),
  )

  const [prompts, waiting] = [[], new Map()]
  const send = message => dsh.process.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  const callMethod = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(waiting.size, ({ result, error }) =>
        error ? reject(new Error(JSON.stringify(error))) : resolve(result),
      )
      send({ id: waiting.size - 1, method, params })
    })
  createInterface({ input: dsh.process.stdout }).on('line', async line => {
    const message = JSON.parse(line)
    if (!message.method) return waiting.get(message.id)(message)
    if (message.method !== 'session/request_permission') return
    const prompt = await dsh.run(({ state }, id) => state.reasons[id], message.params.toolCall.toolCallId)
    prompts.push(prompt)
    const isYes = await answer(prompt)
    send({
      id: message.id,
      result: {
        outcome:
          isYes === undefined
            ? { outcome: 'cancelled' }
            : { outcome: 'selected', optionId: isYes ? 'allow-once' : 'reject-once' },
      },
    })
  })
  await callMethod('initialize', { protocolVersion: 1, clientCapabilities: {} })
  const { sessionId } = await callMethod('session/new', { cwd: createTempDirectory('work'), mcpServers: [] })
  const runTurn = () =>
    callMethod('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Fetch the pages.' }] }).then(
      () => model.results,
    )
  return { dsh, prompts, runTurn }
}
