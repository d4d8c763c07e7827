// The libraries in vendor.js, which "npm run generate" bundles from this list.
export { Agent as AgentBase } from 'agent-base'
export { Client, Dispatcher, Dispatcher1Wrapper, errors, fetch, FormData, Pool } from 'undici'
