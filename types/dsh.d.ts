// The parts of DSH that the plugin uses. Its packages are peers that only DSH provides.

export interface Provider {
  id: string
  limits?: { timeoutMs?: number }
  description?: unknown
  resolveAddresses?: unknown
  available(): boolean
  fetch(request: { url: string }, signal?: AbortSignal): Promise<unknown>
}

export interface Web {
  fetchProviders: Map<string, Provider>
  fetchProviderEnv?: string
  config?: { fetchProvider?: { get?(): string | undefined } }
  fetch: Provider['fetch']
  registerFetchProvider(provider: Provider): () => void
}

interface Route {
  path: string
  methods: string[]
  requestBody: 'streaming'
  fetch(request: Request): Promise<Response>
}

export interface Agent {
  session: object
}

export interface ToolCall {
  name: string
  callId: string
  arguments?: { url?: unknown }
  signal: AbortSignal
  agent?: Agent
}

interface Command {
  name: string
  description: string
  input: { hint: string }
  handler(invocation: { rawInput: string }): Promise<{ kind: string; text: string }>
}

export interface Question {
  id: string
  header: string
  question: string
  options: { label: string; description?: string }[]
}

/** Services that not every profile has. */
interface Services {
  approval: {
    config?: { policy?: string }
    overrideOf(session: object): string | undefined
    request(request: object): Promise<'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'>
  }
  loader: { entries(): Iterable<{ options: { id: string; name: string; disabled?: unknown; config?: unknown } }> }
  profileContext: { dir: string; home: string; installAnchor: string; overlayPaths?: string[] }
  settings: { writable: boolean; update(rowId: string, config: object): Promise<unknown> }
  userQuestions: {
    ask(request: {
      agent: Agent
      signal: AbortSignal
      questions: Question[]
    }): Promise<{ answers: { selected: string[] }[] }>
  }
}

export interface Context {
  web: Web
  commands: { register(command: Command): unknown }
  connection: { fetch: { register(route: Route): void } }
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
  effect(start: () => () => void): void
  inject(services: string[], apply: (ctx: Context) => void): void
  on(event: 'loader/volatile-update', listener: () => void): void
  on(event: 'session/event', listener: (session: object, event: { type: string }) => void): void
  on(
    event: 'tools/execute',
    listener: (call: ToolCall, next: () => Promise<unknown>) => Promise<unknown>,
    options: { prepend: true },
  ): void
}
