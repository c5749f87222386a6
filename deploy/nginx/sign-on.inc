# Single sign-on through oauth2-proxy, which runs with --reverse-proxy and --set-xauthrequest. Include this
file in the server block of # clfleet.conf. People then open https://fleet.example.org/fleet/, while agents
and programs keep /clfleet/ and their tokens. # In server.ini: user-header = X-Forwarded-User location
/oauth2/ { proxy_pass http://127.0.0.1:4180; proxy_set_header Host $http_host; proxy_set_header X-Real-IP
$remote_addr; } location = /oauth2/auth { internal; proxy_pass http://127.0.0.1:4180; proxy_set_header Host
$http_host; proxy_pass_request_body off; proxy_set_header Content-Length ""; } # The form appears at the
address that was asked for, and leads back to it. location @sign_in { rewrite ^ /oauth2/sign_in? break;
proxy_method GET; proxy_pass http://127.0.0.1:4180; proxy_set_header Host $http_host; proxy_set_header
X-Auth-Request-Redirect $request_uri; proxy_pass_request_body off; proxy_set_header Content-Length ""; }
location /fleet/ { auth_request /oauth2/auth; auth_request_set $signed_on $upstream_http_x_auth_request_user;
# or _email, or _preferred_username error_page 401 =403 @sign_in; proxy_pass http://clfleet/;
proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header X-Forwarded-For
$proxy_add_x_forwarded_for; proxy_set_header X-Forwarded-Proto $scheme; proxy_set_header X-Forwarded-User
$signed_on; proxy_buffering off; }
