// Writes screenshots of the Plugins page to the directory in the first argument.
import { join } from 'node:path'
import { writeSettings } from './testbed/dsh.js'
import { testbed } from './testbed/suite.js'
import { createWebHome, launchBrowser, openBundle, openPlugins, startWeb } from './testbed/web.js'

const MARGIN_PX = 16
const VARIANTS = {
  light: {},
  dark: { colorScheme: 'dark' },
  chinese: { locale: 'zh-CN' },
  narrow: { viewport: { width: 375, height: 3000 } },
}

const install = createWebHome()
writeSettings(install, { allowHosts: ['localhost:3000'] })
const dsh = await startWeb(install)
testbed.publicZone.set('nas.inside.com', ['192.168.1.20'])
for (const url of ['http://localhost:3000/', 'https://nas.inside.com/', 'https://docs.pages.com/']) await dsh.fetch(url)

const browser = await launchBrowser()
for (const [name, options] of Object.entries(VARIANTS)) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 2400 }, ...options })
  await openPlugins(page, dsh.url)
  await openBundle(page)
  const root = page.locator('.fig')
  await root.getByText(/^(Protected|已受保护)/).waitFor()
  if (name !== 'light') {
    await root.getByRole('textbox').first().fill('https://docs.pages.com/')
    await page.keyboard.press('Enter')
    await root.getByText(/^(System DNS|系统 DNS)/).waitFor()
    await page.locator('#fig-allowHosts').fill('- DOMAIN-SUFFIX,corp.com,DIRECT')
    await page.keyboard.press('Enter')
    await root.getByRole('alert').first().waitFor()
  }
  // The line after the form's status holds the testbed's path.
  const { y: bottom } = await root.locator('form [role=status]').boundingBox()
  const { x, y, width } = await root.boundingBox()
  const clip = { x: x - MARGIN_PX, y: y - MARGIN_PX, width: width + 2 * MARGIN_PX, height: bottom - y + MARGIN_PX }
  await page.screenshot({ path: join(process.argv[2], `${name}.png`), clip })
  await page.close()
}
await browser.close()
await dsh.stop()
