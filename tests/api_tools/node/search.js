// npm install && buf generate ../../../protos && node search.js http://127.0.0.1:50051 QUERY
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { SearchService } from "./generated/dimts/v1/search_pb.js";

const [baseUrl, query] = process.argv.slice(2);
const client = createClient(SearchService, createGrpcTransport({ baseUrl }));
const reply = await client.search({ query });
for (const { recording, matches } of reply.results) {
  for (const match of matches) {
    console.log(recording.title, match.startSeconds, match.text, match.clipUrl);
  }
}
