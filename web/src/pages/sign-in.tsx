import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useTitle } from "../session";

interface Props {
  refusal: string | undefined;
  onToken: (token: string) => void;
}

export function SignIn({ refusal, onToken }: Props): JSX.Element {
  const [token, setToken] = useState("");
  useTitle("Sign in");
  const submit = (event: Event): void => {
    event.preventDefault();
    onToken(token.trim());
  };
  return (
    <form class="card narrow" onSubmit={submit}>
      <h1>Sign in</h1>
      <p>Paste a read, operator or admin token. To make one, run this on the server:</p>
      <pre>clfleet-server token create --scope read</pre>
      <div class="controls">
        <input
          type="password"
          aria-label="Token"
          placeholder="Token"
          autocomplete="current-password"
          required
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Sign in
        </button>
      </div>
      {refusal && (
        <p class="fault" role="alert">
          {refusal}
        </p>
      )}
    </form>
  );
}
