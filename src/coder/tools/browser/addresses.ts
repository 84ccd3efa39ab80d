const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/;

const MONEY_WORDS = /bank|^(pay|payments?|checkout|billing|wallet)$|creditunion/;
const MONEY_NAMES = new Set(
  `adyen alipay americanexpress barclays binance braintreegateway capitalone chase citi coinbase fidelity
  hsbc klarna kraken mastercard monzo n26 natwest payoneer paypal razorpay revolut robinhood santander schwab
  squareup stripe vanguard venmo visa wellsfargo wise zellepay`.split(/\s+/),
);

/** Returns undefined for an address that is on no web server, such as about:blank. */
export function hostNameOf(address: string): string | undefined {
  const url = address.replace(/^blob:/, '');
  return /^https?:/.test(url) && URL.canParse(url) ? new URL(url).hostname : undefined;
}

export const isLoopback = (hostName: string) => LOOPBACK.test(hostName);

/** Guesses from the host name alone whether a site is a bank or a payment service. */
export const handlesMoney = (hostName: string) =>
  !isLoopback(hostName) &&
  hostName.split(/[.-]/).some((word) => MONEY_NAMES.has(word) || MONEY_WORDS.test(word));
