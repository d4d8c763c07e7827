// The addon's internal interface, as src/node/ implements it. native.d.ts has the public one.
import type * as native from '../native.js'
import type { Remark as Diagnostic, RefusalReason, Text } from '../native.js'

export type { Diagnostic }

export interface Addon extends Omit<typeof native, 'Guard'> {
  Guard: new (config?: native.Config) => Guard
  SOURCE_HASH: string
  bind(callbacks: {
    wrapProvider(provider: any, guard: Guard, harness?: any): native.Wrapped
    recover(evaluation: Evaluation | string, hostname: string, signal?: AbortSignal): Promise<native.Address[]>
    readChangedRoots(): string | undefined
    findProxy: ProxyFinder
  }): void
  parsePatch(path: string, bytes: Uint8Array): Patch | FileError
  /** Returns why `Guard.explain` would reject the text. */
  findUrlError(typed: string): Text | null
  getModeQuestion(): ModeQuestion
}

export interface Guard extends native.Guard {
  /** Applies the valid part of the config, and returns its errors. */
  adopt(config: unknown, fileErrors: FileError[]): Diagnostic[]
  getLimits(): Limits
  /** Selects the HTTP proxy for the resolvers, `explain` and `status`. */
  setProxyFinder(findProxy: ProxyFinder): void
  recent(): Decision[]
  explain(url: string): Promise<Explanation>
  status(setup?: Setup): Promise<Status>
  /** Forgets that the last fetches failed. */
  clearOutage(): void
  begin(request: RequestInit): Evaluation
  /** For `dns.lookup`. Returns null if the system's `answer` is to be used. */
  beginRecovery(hostname: string, answer: string[]): Evaluation | null
  probeSniffer(endpoint: Endpoint): Promise<Observation | null>
  /** Must resolve before the connection is opened. */
  watchPeers(endpoint: Endpoint, check: PeerCheck): Promise<{ finish(ownPort: number): Promise<Observation | null> }>
  warmUp(): void
}

// One request: src/node/evaluation.rs and step.rs.

export interface Evaluation {
  readonly isLogged: boolean
  next(): Promise<Step>
  observe(observation: Observation): Reaction
  discard(): void
  end(result: FetchResult | null): Decision | null
}

export interface RequestInit {
  hostname: string
  port?: number
  isHttps?: boolean
  proxy?: Proxy
  method?: string
  hasBody?: boolean
  approvals?: ApprovalRequest[]
}

export type Step = { asksMode: boolean; suggestsHostnameMode: boolean } & (
  | { kind: 'Pending'; route: Route }
  | { kind: 'Connect'; route: Route }
  | {
      kind: 'Refuse'
      message: string
      reason: RefusalReason
      allowEntry: string | null
      approval: ApprovalRequest | null
    }
  | { kind: 'LookupFailed'; code: string }
)

export interface Route {
  addresses: string[]
  reason: 'Allowed' | 'Approved' | 'Direct' | 'Hostname' | 'Pinned' | 'SystemDns' | 'Unverified'
  preamble: 'None' | 'SniProbe' | 'LeadingCrlf' | 'OptionsProbe' | 'DelayedWrite'
  peerCheck: PeerCheck
  verifiesCertificate: boolean
  allowsHttp2: boolean
  providerCheckAddresses: string[]
}

export type PeerCheck = 'None' | 'IfRemapped' | 'Always'

export type Observation =
  | { kind: 'PrivatePeer' | 'Remappable' | 'OptionsProbeFailed' | 'Silence' | 'Http1Required' }
  | { kind: 'TunnelRefused'; status: number }
  | { kind: 'Sniffer'; isConfirmed: boolean }
  | { kind: 'Response'; status: number; closes: boolean; isReused: boolean }
  | { kind: 'ConnectionLost'; isReused: boolean }
  | { kind: 'CrlfProbes'; original: number | null; withCrlf: number | null; withoutCrlf: number | null }

export type Reaction = 'Accept' | 'Retry' | 'ProbeCrlf'

export type FetchResult = { status: number } | { cause: Text; isNetworkFailure: boolean }

export interface ApprovalRequest {
  target: string
  label: string
  host: string
  addresses: string[]
  location: Text
}

export interface Endpoint {
  address: string | null
  port: number
  proxy?: Proxy
}

export interface Proxy {
  hostname: string
  port: number
  tls: boolean
  authorization?: string
}

export type ProxyFinder = (url: string) => Proxy | undefined

export type Limits = { [Key in 'maxResponseBytes' | 'maxBodyChars' | 'timeoutMs' | 'maxRedirects']?: number }

// The page and the commands: src/diagnostics/.

export type Action = { label: Text } & (
  | { kind: 'Save'; edit: Edit; confirmation: Text | null }
  | { kind: 'ShowField'; key: string }
  | { kind: 'CheckAgain' | 'SelectHttp' }
)

export interface Decision extends native.Decision {
  actions: Action[]
}

export interface Explanation extends native.Explanation {
  decision: Decision
  other: Decision | null
}

export interface Status extends native.Status {
  problems: (native.Problem & { actions: Action[] })[]
  question: ModeQuestion | null
}

export interface ModeQuestion {
  text: Text
  answers: (Action & { kind: 'Save'; description: Text })[]
}

export interface Setup {
  provider: { kind: 'Guarded' | 'NotMounted' | 'NoProfile' } | { kind: 'Other'; id: string }
  socksVariable?: string
  conflictingPlugins: string[]
  versionMismatch?: { running: string; installed: string }
}

// A settings file: src/node/patch.rs. `inherited` is the config that applies if the file sets none.

export interface Patch {
  /** A `!!js` value is returned as `{ __jsExpr }`, as in DSH. */
  getConfig(): unknown
  listErrors(): FileError[]
  isDisabled(): boolean | null
  getSetting(rowId: string, key: string): string | null
  /** The ids and package names of all rows. */
  listNames(): string[]
  listFields(inherited: unknown): Field[]
  edit(inherited: unknown, edits: Edit[], guard?: Guard): Save
}

export interface FileError {
  text: Text
  privateHosts: unknown
}

export interface Edit {
  key: string
  from: string[]
  to: string[]
  resets?: boolean
}

export interface Field {
  key: string
  kind: 'hosts' | 'ranges' | 'resolvers' | 'mode' | 'switch' | 'limit' | 'unknown'
  isBasic: boolean
  isComputed: boolean
  label: Text
  hint: Text
  choices: { value: string; text: Text }[]
  rows: string[]
  defaultRows: string[] | null
  errors: Diagnostic[]
}

export interface Save {
  text: string | null
  errors: Diagnostic[]
  conflicts: Edit[]
  confirmations: Text[]
  stillOpen: string[]
  otherPorts: string[]
  added: string[]
  warnings: Diagnostic[]
  fields: Field[]
}
