import { getMessage } from '../log.js'

const MAX_BODY_BYTES = 1024 * 1024

/**
 * Parses the request as JSON and responds with JSON. An error becomes `{ error }`.
 * @param {Request} request
 * @param {(body: any) => unknown} handle
 */
export async function handleJsonRequest(request, handle) {
  try {
    const body = await readBoundedBody(request)
    if (!body) return Response.json({ error: 'the request is larger than 1 MiB' }, { status: 413 })
    return Response.json(await handle(JSON.parse(body.toString())))
  } catch (error) {
    return Response.json({ error: getMessage(error) }, { status: 400 })
  }
}

/** @param {Request} request */
async function readBoundedBody(request) {
  const chunks = []
  let size = 0
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.byteLength
    if (size <= MAX_BODY_BYTES) chunks.push(chunk)
    // DSH drops the connection of an unread request, so a slightly oversized body is drained to deliver the 413.
    else if (size > 4 * MAX_BODY_BYTES) break
  }
  return size <= MAX_BODY_BYTES ? Buffer.concat(chunks) : undefined
}
