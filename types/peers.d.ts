declare module '@deepseek-ai/schemastery' {
  interface Schema {
    default(value: unknown): Schema
    volatile(): Schema
  }
  const z: { any(): Schema }
  export default z
}

declare module '@deepseek-ai/dsh-web' {
  export class WebError extends Error {
    constructor(message: string, code: string, options?: ErrorOptions)
    code: string
  }
}

declare module '@deepseek-ai/dsh-http-proxy' {
  export function proxyRouteFor(url: URL): { proxied: boolean; proxy?: string }
}

declare module '@deepseek-ai/dsh-web-fetch-http' {
  export function Config(given: object): object
  export const HttpFetchProvider: new (limits: object) => import('./dsh.js').Provider
}
