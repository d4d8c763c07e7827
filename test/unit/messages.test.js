import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { validateConfig } from 'dsh-fakeip-guard/native'
import * as pageMessages from '../../client/messages.js'
import * as pluginMessages from '../../lib/messages.js'

const readFile = path => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

test('the two languages have the same keys and placeholders', () => {
  const getShape = language => Object.entries(language).map(([key, text]) => `${key} ${text.match(/\{\w+\}/g)}`)
  for (const { en, zh } of [pageMessages, pluginMessages]) {
    assert.ok(getShape(en).length > 30)
    assert.deepEqual(getShape(zh), getShape(en))
  }
})

test('native.d.ts declares every key', () => {
  const [, body] = /interface Settings \{([^}]+)\}/.exec(readFile('native.d.ts'))
  assert.deepEqual(body.match(/\w+(?=:)/g), Object.keys(validateConfig({}).config))
})

for (const page of ['docs/configuration.md', 'docs/configuration.zh.md'])
  test(`${page} lists every key with its default`, () => {
    for (const [key, value] of Object.entries(validateConfig({}).config)) {
      const rows = readFile(page).split('\n')
      const row = rows.find(line => line.startsWith(`| \`${key}\` |`)) ?? assert.fail(`${key} is missing`)
      for (const entry of [value ?? []].flat()) assert.ok(row.includes(`\`${entry}\``), `${key} lacks ${entry}`)
    }
  })
